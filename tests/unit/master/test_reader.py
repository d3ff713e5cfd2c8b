import time

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.master import distances
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.reader import read_requests

DB = {"name": "db", "service": "postgresql", "address": "192.0.2.50/24"}


def read(kind="check", only_a=None, **given):
    shared = {"quorate_master": DB} | {f"quorate_{name}": value for name, value in given.items()}
    raws = {"a": shared | (only_a or {}), "b": shared}
    hosts = {host: Variables(raw | {"inventory_hostname": host}) for host, raw in raws.items()}
    masters = read_requests(kind, hosts, False)
    return tuple(its.request for its in masters), tuple(its.settings for its in masters)


def test_a_file_as_people_type_it():
    typed = {"name": " db ", "service": "PostgreSQL", "address": "192.0.2.50/255.255.255.0", "unit": None}
    (job,), settings = read(master=[typed, None], voter='{"priority": "3", "witness": "no"}', accept_loss="yes")
    assert settings == read()[1]
    assert (job.members["a"].priority, job.accept_loss) == (3, True)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"master": None}, "quorate_master: is not set"),
        ({"master": "db"}, "write {name: db"),
        ({"master": {"servcie": "systemd"}}, "did you mean service"),
        ({"master": DB | {"service": "mysql"}}, "write one of postgresql, systemd, command"),
        ({"master": DB | {"name": "../db"}}, "cannot name a master"),
        ({"master": DB | {"address": "192.0.2.50"}}, "has no prefix"),
        ({"master": DB | {"address": "192.0.2.0/24"}}, "is a network"),
        ({"master": DB | {"data_dir": "data"}}, "is relative"),
        ({"master": DB | {"conninfo": "hunter2"}}, "conninfo: is not a connection string"),
        ({"master": [DB, DB | {"name": "web"}]}, r"\[1\].address: 192.0.2.50/24 is given twice"),
        ({"master": {"service": "systemd"}}, "needs the key unit"),
        ({"master": {"service": "systemd", "unit": "--now"}}, "not a service unit"),
        ({"master": {"service": "command", "commands": {"promote": "x"}}}, "lacks stop, serving"),
        ({"only_a": {"quorate_master": DB | {"name": "other"}}}, "differs between a and b"),
        ({"only_a": {"quorate_accept_loss": True}}, "differs between a and b"),
        ({"master": DB | {"max_lag": "much"}}, "max_lag: .* is not a size"),
        ({"master": DB | {"max_lag": -1}}, "max_lag: -1 is too small"),
        ({"voter": {"promotable": "never"}}, "promotable: .* neither true nor false"),
        ({"voter": {"witness": True}}, "every voter is a witness"),
        ({"kind": "rejoin"}, "quorate_target: is not set"),
        ({"kind": "init", "candidate": "a,b"}, "name one"),
        ({"kind": "switchover", "master": [DB, {"service": "postgresql"}]}, "name those to move, of db, default"),
        ({"master_name": "bd"}, "no master is named bd"),
    ],
)
def test_bad_input(given, words):
    with pytest.raises(InputError, match=words):
        read(**given)


@pytest.mark.parametrize(("typed", "lag"), [(None, 1 << 20), (0, 0), (" 512 ", 512), ("16 MB", 16 << 20), ("1k", 1024)])
def test_max_lag_as_people_type_it_leaves_the_guard_as_it_is(typed, lag):
    (job,), settings = read(master=DB | {"max_lag": typed})
    assert job.members["a"].max_lag == lag and settings == read()[1]


def test_a_bad_fence_counts_only_when_it_is_needed():
    (job,), _ = read("failover", only_a={"quorate_fence": {"agnet": "x"}}, fence={"agent": "fence_x", "via": "a"})
    assert "did you mean agent?" in job.members["a"].no_fence
    assert (job.members["b"].no_fence, job.members["b"].fence[0].via) == (None, "a")


def test_a_ledger_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(distances, "connect", lambda variables: time.sleep(3600))
    monkeypatch.setattr(distances, "WAIT_SECONDS", 0.01)
    assert distances.round_trips(Variables({}), ["a", "b"]) == {}
