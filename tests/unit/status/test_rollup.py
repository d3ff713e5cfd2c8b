import itertools

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.quorate.cluster.plugins.filter.status import status_rollup

STATES = ["create pending", "creating", "configured", "delete pending", "deleting", "config error", None]
CONTAINERS = ["running", "waiting", "initializing", "unresponsive", "terminated", "absent", "unknown", None]


def status_of(*members):
    return {"roles": [{"statefulSet": "s", "members": [member]} for member in members]}


def raised(status, **options):
    return {flag for flag, value in status_rollup(status, **options).items() if value}


def test_every_kind_of_member_raises_the_flags_that_kubedirector_gives_it():
    for state, container, configured, error in itertools.product(STATES, CONTAINERS, [None, "", "c1"], [None, "", "x"]):
        coming, missing = state in STATES[:2], (state, container) == ("create pending", "absent")
        detail = {
            "lastKnownContainerState": container,
            "lastConfiguredContainer": configured,
            "schedulingErrorMessage": error,
        }
        assert status_rollup(status_of({"state": state, "stateDetail": detail})) == {
            "membershipChanging": state in ("delete pending", "deleting") or (coming and not configured),
            "membersRestarting": coming and configured == "c1",
            "membersDown": container in CONTAINERS[3:6] and state not in ("create pending", "deleting", None),
            "membersInitializing": container == "initializing",
            "membersWaiting": container == "waiting" or missing,
            "membersNotScheduled": missing and error is not None,
            "configErrors": state == "config error",
        }


def test_flags_gather_over_roles_in_any_layout():
    status = status_of({"state": "deleting"}, {"state": "config error", "stateDetail": None}, {})
    assert raised(status) == raised({"kind": "X", "status": status}) == {"membershipChanging", "configErrors"}
    assert raised({"a": {"b": [{"nodes": [{"state": "deleting"}]}]}}, roles="a.b", members="nodes")
    assert list(status_rollup({}).values()) == [False] * 7


@pytest.mark.parametrize(
    ("member", "place"),
    [
        ({"stateDetail": "running"}, "roles[1].members[0].stateDetail: "),
        ({"state": ["creating"]}, "roles[1].members[0].state: "),
        ({"stateDetail": {"lastKnownContainerState": {}}}, "roles[1].members[0].stateDetail.lastKnownContainerState: "),
    ],
)
def test_an_error_names_the_path_to_the_fault(member, place):
    with pytest.raises(AnsibleFilterError) as error:
        status_rollup(status_of({}, member))
    assert place in str(error.value)
