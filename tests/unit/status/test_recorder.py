import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.filter.status import compact_status, status_rollup
from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.status import history, own, shards
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.recorder import read_recorded, record_job
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.statuses import read_status
from support.checkout import ROOT
from support.invented import seeded_fleet

HOLDER = {"user": "ops", "controller": "bastion", "inventory": "east", "started": "2030-01-01T00:00:00Z"}


def fleet(*instances, groups=(), **states):
    return {
        "hosts": [{"name": name, "state": states.get(name, "up")} for name in ("a", "b")],
        "groups": [{"name": name, "policy": "anti-affinity"} for name in groups],
        "instances": [{"host": "a", **({"name": one} if isinstance(one, str) else one)} for one in instances],
    }


def report(fleet, job="place", done=(), refused=None, pending=None, inventory="east"):
    steps = [{"action": action, "instance": name, "source": None, "target": "a"} for action, name in done]
    return {
        "job": job,
        "holder": {**HOLDER, "inventory": inventory},
        "complete": not refused,
        "changed": bool(done),
        "fleet": fleet,
        "done": steps,
        "unplaced": [{"instance": name, "reason": reason} for name, reason in (refused or {}).items()],
        "pending": pending or {},
    }


@pytest.fixture
def record(ledger):
    ledger.create()
    token = ledger.acquire(HOLDER)

    def one_job(*arguments, **keys):
        record_job(ledger, token, report(*arguments, **keys))
        return read_recorded(ledger)

    return one_job


def roles(status):
    return {role["id"]: [member["pod"] for member in role["members"]] for role in status["roles"]}


def members(status):
    return {member["pod"]: member for role in status["roles"] for member in role["members"]}


def raised(status):
    return {flag for flag, on in status["memberStateRollup"].items() if on}


def test_groups_are_roles_and_instances_their_members(record):
    status = record(fleet("solo", {"name": "db1", "groups": ["db", "eu"]}, groups=["db", "empty"])).status()
    assert roles(status) == {"": ["solo"], "db": ["db1"], "empty": [], "eu": ["db1"]}
    assert (status["state"], raised(status)) == ("configured", set())
    assert compact_status(status) == status


def test_what_a_job_removed_is_gone_and_its_number_is_not_given_again(record):
    record(fleet("x", {"name": "y", "groups": ["g"]}, groups=["g"]))
    assert roles(record(fleet("x")).status()) == {"": ["x"]}
    status = record(fleet("a", "x")).status()
    assert [(name, member["nodeID"]) for name, member in members(status).items()] == [("x", 1), ("a", 3)]


@pytest.mark.parametrize(
    ("host", "state", "container", "down"),
    [
        ("up", "running", "running", False),
        ("maintenance", "stopped", "terminated", True),
        ("unknown", "running", "unknown", False),
        ("down", "running", "absent", True),
    ],
)
def test_silent_is_not_down(record, host, state, container, down):
    status = record(fleet({"name": "x", "state": state}, a=host)).status()
    assert members(status)["x"]["stateDetail"] == {"lastKnownContainerState": container}
    assert status["memberStateRollup"]["membersDown"] is down


def test_a_refused_request_waits_with_its_reason_until_its_own_inventory_drops_it(record):
    record(fleet(), refused={"x": "no room"}, pending={"x": {"groups": ["g"]}})
    record(fleet(), job="drain")
    status = record(fleet(), inventory="west").status()
    assert roles(status) == {"g": ["x"]}
    assert members(status)["x"]["stateDetail"]["schedulingErrorMessage"] == "no room"
    assert raised(status) == {"membershipChanging", "membersWaiting", "membersNotScheduled"}
    assert roles(record(fleet()).status()) == {}


def test_the_reason_that_an_instance_could_not_move_lasts_until_it_does(record):
    record(fleet("x"), job="drain", refused={"x": "no room"})
    assert members(record(fleet("x")).status())["x"]["stateDetail"]["schedulingErrorMessage"] == "no room"
    moved = record(fleet({"name": "x", "host": "b"}), job="migrate", done=[("migrate", "x")]).status()
    assert members(moved)["x"]["stateDetail"] == {"lastKnownContainerState": "running"}


def test_an_unconfirmed_delete_is_pending_until_the_inventory_asks_no_more(record):
    record(fleet("x"), refused={"x": "confirm it"}, pending={"x": {"state": "absent"}})
    status = record(fleet("x"), job="drain").status()
    assert (members(status)["x"]["state"], status["state"]) == ("delete pending", "updating")
    assert record(fleet("x")).status()["state"] == "configured"


def test_a_job_that_changes_nothing_writes_nothing(record):
    first = record(fleet("x"), done=[("create", "x")])
    assert record(fleet("x")) == first


def test_one_move_in_a_large_fleet_rewrites_one_part(record):
    large = seeded_fleet(100)
    before = record(large).shards
    large["instances"][0]["host"] = large["instances"][1]["host"]
    after = record(large).shards
    assert len([name for name in after if after[name] != before[name]]) == 1


def test_the_history_says_who_did_what_and_a_repeated_refusal_takes_one_line(record):
    record(fleet("x"), done=[("create", "x")])
    for _ in range(3):
        refusal, create = record(fleet("x"), job="drain", refused={"x": "no room"}).history()
    assert (refusal["job"], refusal["complete"], refusal["unplaced"]) == ("drain", False, 1)
    assert create.items() >= {**HOLDER, "counts": {"create": 1}}.items()
    assert create["steps"] == [{"action": "create", "instance": "x", "source": None, "target": "a"}]


@given(st.lists(st.sampled_from([0, 1, 2, 30, 500]), min_size=1, max_size=150))
def test_the_history_is_bounded_and_keeps_the_newest(sizes):
    stored = {}
    for number, size in enumerate(sizes):
        job = {**report({}, done=[("create", "x")] * size), "changed": True}
        stored = applied(stored, history.changes(stored, history.entry_of(job, number)))
    kept = history.newest_first(stored)
    assert [entry["finished"] for entry in kept] == list(reversed(range(len(sizes))))[: len(kept)]
    assert kept[0]["counts"].get("create", 0) == sizes[-1]
    assert len(kept) <= 100 and sum(len(entry["steps"]) for entry in kept) <= 200


def applied(stored, changes):
    return {name: record for name, record in {**stored, **changes}.items() if record is not None}


FLEETS = st.dictionaries(st.sampled_from("uvwxyz"), st.lists(st.sampled_from("gh"), unique=True)).map(
    lambda groups: fleet(*({"name": name, "groups": some} for name, some in groups.items()))
)


@given(st.lists(st.tuples(FLEETS, st.integers(0, 8)), max_size=5), FLEETS)
def test_writes_that_are_cut_short_leave_a_readable_status_which_the_next_job_fixes(killed, last):
    stored = {}
    for some, written in [*killed, (last, None)]:
        changes = shards.changes(stored, own.updated(shards.join(stored), some, own.Outcome()), "g")
        stored = applied(stored, dict(list(changes.items())[:written]))
        status = own.as_status(shards.join(stored), "g")
        numbers = [member["nodeID"] for member in members(status).values()]
        assert len(set(numbers)) == len(numbers) and status_rollup(status) == status["memberStateRollup"]
    wanted = {(group, one["name"]) for one in last["instances"] for group in one["groups"] or [""]}
    assert {(role, name) for role, names in roles(status).items() for name in names} == wanted
    assert all(roles(status).values())


@pytest.mark.parametrize("batch", [1, 10, 100])
def test_a_thousand_creates_and_deletes_leave_no_more_than_a_hundred(batch):
    status, entries, sizes = {}, {}, {}
    for first in range(0, 1000, batch):
        names = [f"vm{number:04}" for number in range(first, first + batch)]
        full = fleet("keeper", *({"name": name, "groups": [name]} for name in names), groups=names)
        for action, after in (("create", full), ("delete", fleet("keeper"))):
            roster = own.updated(shards.join(status), after, own.Outcome())
            status = applied(status, shards.changes(status, roster, "g"))
            entry = history.entry_of(report(after, done=[(action, name) for name in names]), "then")
            entries = applied(entries, history.changes(entries, entry))
        sizes[first + batch] = len(json.dumps([status, entries]))
    assert sizes[1000] <= sizes[100]


@pytest.mark.parametrize("version", [1, 2])
def test_the_frozen_sample_opens_and_a_newer_format_is_refused(ledger, version):
    for table, records in json.loads((ROOT / "tests" / "formats" / "status-1.json").read_text()).items():
        ledger.swap(table, {name: {**record, "version": version} for name, record in records.items()}, {})
    if version == 1:
        recorded = read_recorded(ledger)
        assert roles(recorded.status()) == {"": ["wiki"], "db": ["db1"]}
        assert recorded.history()[0]["counts"] == {"create": 1}
        assert read_status(ledger, "app").status == {"roles": []}
        return
    for read in (read_recorded, lambda ledger: read_status(ledger, "app")):
        with pytest.raises(Refusal, match=r"has format 2.*upgrade"):
            read(ledger)
