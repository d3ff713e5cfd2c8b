import copy
import sys

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.filter.status import compact_status

MARKERS = st.sampled_from(["", None, "a", "b", " ", "0", 0, 7])
EXTRAS = st.sampled_from([None, "", 3, [], [{"pod": ""}], {"members": [{"pod": ""}]}])
MEMBERS = st.fixed_dictionaries({}, optional={"pod": MARKERS, "extra": EXTRAS})
ROLES = st.fixed_dictionaries(
    {}, optional={"statefulSet": MARKERS, "extra": EXTRAS, "members": st.none() | st.lists(MEMBERS, max_size=5)}
)
STATUSES = st.fixed_dictionaries({}, optional={"extra": EXTRAS, "roles": st.none() | st.lists(ROLES, max_size=5)})


def plain_definition(status):
    status = copy.deepcopy(status)
    if status.get("roles"):
        status["roles"] = [role for role in status["roles"] if role.get("statefulSet") not in ("", None)]
        for role in status["roles"]:
            if role.get("members"):
                role["members"] = [member for member in role["members"] if member.get("pod") not in ("", None)]
    return status


@given(STATUSES)
def test_compaction_equals_the_plain_definition_is_idempotent_and_leaves_its_input_alone(status):
    before = repr(status)
    compacted = compact_status(status)
    assert repr(compacted) == repr(plain_definition(status))  # repr, so that the order of keys counts
    assert compact_status(compacted) == compacted
    assert repr(status) == before


@given(st.lists(STATUSES, max_size=3))
def test_expressions_give_what_keys_give(statuses):
    pointers = {"role_marker": "@.statefulSet", "members": "members[*]", "member_marker": '"pod"'}
    listing = {"items": [{"status": status} for status in statuses]}
    compacted = compact_status(listing, roles="items[].status.roles", **pointers)
    assert compacted == {"items": [{"status": plain_definition(status)} for status in statuses]}


@given(STATUSES)
def test_a_whole_resource_comes_back_whole(status):
    resource = {"kind": "KubeDirectorCluster", "spec": {"roles": [{"id": "worker", "members": 2}]}}
    assert compact_status(resource) == resource
    assert compact_status({**resource, "status": status}) == {**resource, "status": plain_definition(status)}


def test_roles_and_members_may_be_kept_by_name_and_marked_by_a_test():
    status = {"pools": {"a": {"live": True, "node-list": [{"phase": "gone"}, {"phase": "up"}]}, "b": {"live": False}}}
    pointers = {"roles": "pools.*", "role_marker": "live", "members": "node-list", "member_marker": "phase != 'gone'"}
    assert compact_status(status, **pointers) == {"pools": {"a": {"live": True, "node-list": [{"phase": "up"}]}}}


def test_a_filter_expression_spares_the_roles_that_it_leaves_out():
    status = {"roles": [{"id": "a"}, {"id": "b"}]}
    assert compact_status(status, roles="roles[?id == 'b']") == {"roles": [{"id": "a"}]}


def test_a_yaml_alias_elsewhere_keeps_its_members():
    members = [{"pod": ""}]
    status = {"earlier": members, "roles": [{"statefulSet": "s", "members": members}]}
    assert compact_status(status, roles="roles[]") == {**status, "roles": [{"statefulSet": "s", "members": []}]}


@pytest.mark.parametrize(
    ("status", "options", "message"),
    [
        ([], {}, "status: [] is not a mapping"),
        ('{"roles": []}', {}, "read it with from_json"),
        ({"roles": "worker"}, {}, 'roles: "worker" is not a list'),
        ({"roles": {"a": {}}}, {}, "roles: {'a': {}} is not a list"),
        ({"roles": [{}, None]}, {}, "roles[1]: None is not a mapping"),
        ({"roles": [{"statefulSet": []}]}, {}, "roles[0].statefulSet: [] is not text"),
        ({"kind": "X", "status": "fine"}, {}, 'status: "fine" is not a mapping'),
        ({"status": {"roles": [{}, {"members": 2}]}}, {}, "status.roles[1].members: 2 is not a list"),
        ({"roles": [{"members": [{}, {"pod": True}]}]}, {}, "roles[0].members[1].pod: True is not text"),
        ({"a": [{}, {"r": [{"members": ["x"]}]}]}, {"roles": "a[].r"}, 'a[1].r[0].members[0]: "x" is not a mapping'),
        ({"roles": [{}]}, {"roles": "roles[].{id: id}"}, "builds new values"),
        ({}, {"roles": "roles["}, 'roles: "roles[" is not JMESPath'),
        ({"roles": [{}]}, {"role_marker": "length(id)"}, 'role_marker: "length(id)" does not fit this status'),
        ({}, {"member": "nodes"}, "did you mean members?"),
    ],
)
def test_an_error_names_the_path_to_the_fault(status, options, message):
    with pytest.raises(AnsibleFilterError) as raised:
        compact_status(status, **options)
    assert message in str(raised.value)


def test_only_expressions_need_jmespath(monkeypatch):
    monkeypatch.setitem(sys.modules, "jmespath", None)
    assert compact_status({"groups": [{}]}, roles="groups") == {"groups": []}
    with pytest.raises(AnsibleFilterError, match="pip install jmespath"):
        compact_status({}, roles="a.groups")
