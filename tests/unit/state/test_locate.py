import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect, locate, with_options


@pytest.mark.parametrize(
    ("address", "kind", "printed"),
    [
        (None, "sqlite", "/state/quorate/default.db"),
        (" /srv/a:b.db\r\n", "sqlite", "/srv/a:b.db"),
        ("~/l.db", "sqlite", "/home/ops/l.db"),
        ("nas:/srv/l.db", "ssh", "nas:/srv/l.db"),
        ("ops@[fd00::1]:~/l.db", "ssh", "ops@[fd00::1]:~/l.db"),
        ("ETCD://a, b:2479,", "etcd", "etcd://a:2379,b:2479"),
        ("etcd://a:1,etcd://b:2/", "etcd", "etcd://a:1,b:2"),
        ("etcds://[fd00::1]/teams/kvm/", "etcd", "etcds://[fd00::1]:2379/teams/kvm"),
    ],
)
def test_addresses_as_people_type_them(monkeypatch, address, kind, printed):
    monkeypatch.setenv("XDG_STATE_HOME", "/state")
    monkeypatch.setenv("HOME", "/home/ops")
    location = locate(Variables({"quorate_ledger": address}))
    assert (location.kind, str(location)) == (kind, printed)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"quorate_ledger": "consul://a:8500"}, "names no ledger"),
        ({"quorate_ledger": "https://root:hunter2@a"}, "names no ledger"),
        ({"quorate_ledger": "nas:ledger.db"}, "names no ledger"),
        ({"quorate_ledger": "-oProxyCommand=x:/l.db"}, "names no ledger"),
        ({"quorate_ledger": "a\nb"}, "names no ledger"),
        ({"quorate_ledger": "https://root:hunter2:x@a"}, "names no ledger"),
        ({"quorate_ledger": ["root:hunter2@a"]}, "is not text"),
        ({"quorate_ledger": {"password": "hunter2"}}, "is not text"),
        ({"quorate_ledger": "etcd://"}, "names no member"),
        ({"quorate_ledger": "etcd://a:99999"}, "is not a host and a port"),
        ({"quorate_ledger": "etcd://a..b"}, "is not a host and a port"),
        ({"quorate_ledger": "etcd://root:hunter2@a"}, "move them to quorate_etcd"),
        ({"quorate_cluster": "../x"}, "cannot be a name"),
        ({"quorate_ledger": "etcd://a", "quorate_etcd": "root:hunter2"}, "is not a mapping"),
        ({"quorate_ledger": "etcd://a", "quorate_etcd": {"pasword": "hunter2"}}, "did you mean password"),
        ({"quorate_ledger": "etcd://a", "quorate_etcd": {"password": "hunter2"}}, "without username"),
        ({"quorate_ledger": "etcd://a", "quorate_etcd": {"ca_cert": "/absent"}}, "is not a file"),
        ({"quorate_ledger": "etcd://a", "quorate_etcd": {"client_key": "-----BEGIN hunter2"}}, "put it in a file"),
    ],
)
def test_bad_settings_are_named_and_show_no_secret(settings, words):
    with pytest.raises(InputError, match=words) as caught:
        connect(settings)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("address", [None, "/srv/l.db", "here:/srv/l.db"])
def test_awx_refuses_the_controllers_disk(address):
    hostvars = {"here": {"ansible_connection": "local"}}
    with pytest.raises(Refusal, match="AWX throws away"):
        locate(Variables({"quorate_ledger": address, "awx_job_id": 7, "hostvars": hostvars}))
    assert locate(Variables({"quorate_ledger": "nas:/l.db", "awx_job_id": 7, "hostvars": hostvars})).kind == "ssh"


def test_options_override_variables():
    variables = Variables({"quorate_ledger": "/a.db", "quorate_cluster": "east"})
    location = locate(with_options(variables, {"ledger": "/b.db", "cluster": None}))
    assert (str(location), location.cluster) == ("/b.db", "east")
