"""Selectors that are well formed, but cannot mean what was typed; and those that can."""

import os
import random
from collections import Counter

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import AsTyped, read
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.sketch import fleet, group, host, new, on

LABELS = {
    "disk": "ssd",
    "gen": 3,
    "fast": True,
    "role": "storage",
    "old": "no",
    "hw.nic": "ib",
    "pair": "ssd,hdd",
    "tags": ["db"],
    "nics": [{"kind": "ib"}],
}
HOSTS = [
    host("a", rack="r1", zone="eu", arch="x86_64", labels={"disk": "hdd", "gen": 2, "row": "4", "cell": "c1"}),
    host("b", rack=8, zone="eu", vcpus=8, labels=LABELS, resources={"gpu": 1}),
]


def chosen(**keys):
    return "".join(sorted(one["name"] for one in api.select_hosts(fleet(HOSTS), new("vm", **keys))["hosts"]))


@pytest.mark.parametrize(
    ("where", "fix"),
    [
        ("rack != r1", "write 'r1'"),
        ("r1 != rack", "write 'r1'"),
        ('labels.disk == "ssd"', "write 'ssd'"),
        ('labels.new != "yes"', "write 'yes'"),
        ("name != kvm1.example.org", "write 'kvm1.example.org'"),
        ("zone == 'us' && !(rack == r1)", "write 'r1'"),
        ("labels.fast != true", "write `true`"),
        ("labels.fast != None", "write `null`"),
        ('vcpus > "16"', "write `16`"),
        ("labels.role != storage", "write 'storage'"),
        ("!contains(storage, nfs)", "write 'nfs'"),
        ("!contains(['r2', r1], rack)", "write 'r1'"),
        ("!starts_with(rack, r)", "write 'r'"),
        ("storage[?@ != nfs]", "write 'nfs'"),
        ("labels.nics[?kind != ib]", "write 'ib'"),
        ("rak != 'r1'", "did you mean rack?"),
        ("Rack != 'r1'", "did you mean rack?"),
        ("disk != 'hdd'", "did you mean labels.disk?"),
        ("label.disk != 'hdd'", "did you mean labels?"),
        ("labels.Disk != 'hdd'", "a has labels.disk; write that"),
        ("resources.GPU != `1`", "b has resources.gpu"),
        ("rack.name != 'r1'", "of rack, which is text"),
        ("cell != 'c1'", "a has 'c1' as its labels.cell"),
        ("labels.rack != 'r1'", "a has 'r1' as its rack"),
        ("rack != 'R1'", "a has 'r1'; write that"),
        ("rack != 'r 1'", "a has 'r1'"),
        ("rack != '010'", "b has '8'"),
        ("arch != 'X86_64'", "a has 'x86_64'"),
        ("!contains(storage, 'NFS')", "has 'nfs'"),
        ("!contains(labels.tags, 'DB')", "b has 'db'"),
        ('!contains(`["R1"]`, rack)', "a has 'r1'"),
        ("!starts_with(rack, 'R')", "letter case"),
        ("rack != `8`", "write '8'"),
        ("vcpus != '8'", "write `8`"),
        ("memory_mb > '8 GB'", "compare it with a number"),
        ("labels.gen != '3'", "b has `3`"),
        ("labels.gen > '2'", "write `2`"),
        ("labels.row != `4`", "a has '4'"),
        ("labels.fast != 'yes'", "b has `true`"),
        ("labels.old", "write labels.old != 'no'"),
        ("storage != 'nfs'", "write contains(storage, 'nfs')"),
        ("labels.tags != 'db'", "write contains(labels.tags, 'db')"),
        ("rack != ['r1', 'r2']", "write contains([...], rack)"),
        ("contains(labels, 'disk')", "write contains(keys(labels), 'disk')"),
        ("cell != ''", "write `null`"),
        ("'rack' != 'r1'", "without quotes"),
        ("rack == 'r2' || 'r3'", "tests 'r3' alone"),
        ("rack == ('r1' || 'r2')", "write contains(['r1', ...], KEY)"),
        ("rack == 'r1' | rack == 'r2'", "write || for or"),
        ("!labels.fast", "write !(labels.fast)"),
        ("!rack == 'r1'", "write !(A == B)"),
        ("vcpus > 16", "write `16` for a number"),
        ("rack != 'r1, r2'", "write contains(['r1', 'r2'], rack)"),
        ("!contains(storage, 'nfs,ceph')", "test each by itself"),
        ("labels.hw.nic != 'ib'", 'write labels."hw.nic"'),
        ("labels.disk.kind != 'ssd'", "compare labels.disk itself"),
        ("labels.disk-type != 'ssd'", 'write labels."disk-type"'),
        ("resources.nvidia.com/gpu > `0`", 'write resources."nvidia.com/gpu"'),
        ("rack != row-1", "write 'row-1'"),
        ("rack in ['r1', 'r2']", "write contains(['a', 'b'], rack)"),
        ("labels.disk not in ['hdd']", "write !contains(['a', 'b'], labels.disk)"),
        ("rack == 'a or b' AND zone == 'eu'", "write && for and"),
        ("rack == 'r1' or rack == 'r2'", "write || for or"),
        ("not labels.fast", "write !(...) for not"),
        ("rack = 'r1'", "write =="),
        ("rack <> 'r1'", "write !="),
        ("rack != \u2018r1\u2019", "straight single quotes"),
        ("rack ==", "write one like labels.disk == 'ssd'"),
    ],
)
def test_a_test_that_cannot_mean_what_was_typed(where, fix):
    with pytest.raises(InputError, match=r"^request\[vm\].where: ") as caught:
        chosen(where=where)
    assert fix in str(caught.value)


@pytest.mark.parametrize(
    ("where", "hosts"),
    [
        ("rack != 'r1'", "b"),
        ("rack != 'r9' && name != 'retired'", "ab"),
        ('"labels"."disk" == \'ssd\'', "b"),
        ('labels.disk == `"ssd"`', "b"),
        ("labels.gpu != 'yes'", "ab"),
        ("labels.gpu.model == 'a100' || labels.gpu > `1`", ""),
        ("labels.fast", "b"),
        ("labels.\"hw.nic\" == 'ib'", "b"),
        ("labels.pair == 'ssd,hdd'", "b"),
        ("!(labels.fast)", "a"),
        ("labels.fast != null", "b"),
        ("labels.fast == `null`", "a"),
        ("labels.fast == `true`", "b"),
        ("labels.gen >= `2.5` || labels.gen == `2.0`", "ab"),
        ("(labels.role || 'compute') == 'compute'", "a"),
        ("not_null(labels.role, 'compute') == 'compute'", "a"),
        ("rack != zone && labels.disk != labels.role", "ab"),
        ("vcpus > `16` && memory_mb > vcpus", "a"),
        ("resources.gpu > `0`", "b"),
        ("contains(storage, 'nfs') && !contains(storage, 'ceph')", "ab"),
        ("storage == ['nfs'] && storage[0] == 'nfs' && storage[:1] == `[\"nfs\"]`", "ab"),
        ("contains(['r1', 'r2'], rack)", "a"),
        ("contains('r1 r2', rack)", "a"),
        ("contains(keys(labels), 'fast')", "b"),
        ("contains(labels.*, 'ssd')", "b"),
        ("starts_with(rack, 'r')", "a"),
        ("length(storage[?@ == 'nfs']) > `0`", "ab"),
        ("storage[?starts_with(@, 'n')] | length(@) == `1`", "ab"),
        ("labels.nics[?kind == 'ib']", "b"),
        ("contains(labels.nics[].kind, 'ib')", "b"),
        ("max_by(labels.nics, &kind).kind == 'ib'", "b"),
        ("labels | disk == 'ssd'", "b"),
        ("@.rack == 'r1'", "a"),
        ("{r: rack}.r == 'r1'", "a"),
        ("[@][?rack == 'r1']", "a"),
        ("to_number(labels.row) == `4`", "a"),
        ("(rack == 'r1') == `false`", "b"),
        ("!cell && `true`", "ab"),
    ],
)
def test_a_right_one_still_chooses(where, hosts):
    assert chosen(where=where) == hosts


def test_a_zone_in_another_spelling():
    with pytest.raises(InputError, match='zone: no host has the zone "EU", but a has "eu"'):
        chosen(zone="EU")
    assert chosen(zone="us") == ""


def two_hosts(one, other, *others):
    return AsTyped(fleet([host("a", **one), host("b", **other)], *others))


def labelled(*values):
    return [{"labels": {"x": value}} for value in values]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"rack": "r1"}, {"rack": "R1"}),
        ({"zone": "eu 1"}, {"zone": "eu1"}),
        ({"cell": "01"}, {"cell": 1}),
        ({"rack": "010"}, {"rack": 8}),
        ({"rack": "r1"}, {"labels": {"rack": "R1"}}),
        ({"labels": {"disk": "ssd"}}, {"labels": {"Disk": "ssd"}}),
        labelled("ssd", "SSD"),
        labelled("ssd", "ssd "),
        labelled(1, "1"),
        labelled(1, 1.0),
        labelled(1.1, "1.10"),
        labelled(True, "yes"),
        labelled(["db"], ["DB"]),
    ],
)
def test_one_value_in_two_spellings(one, other):
    for pair in ((one, other), (other, one)):
        with pytest.raises(InputError, match=r"^hosts\[.*write both alike"):
            read(two_hosts(*pair))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"rack": 1}, {"rack": " 1"}),
        ({"rack": 1}, {"labels": {"rack": 1}}),
        ({"rack": "008"}, {"rack": "010"}),
        ({"rack": "a"}, {"zone": "A"}),
        labelled("1.1", "1.10"),
        labelled("1.0", "1"),
        labelled(True, 1),
    ],
)
def test_values_that_are_the_same_or_really_differ(one, other):
    assert list(read(two_hosts(one, other)).hosts) == ["a", "b"]


@pytest.mark.parametrize(
    ("policy", "scope", "fix"),
    [
        ("soft-anti-affinity", "racks", "did you mean rack?"),
        ("soft-affinity", "labels.row", "did you mean row?"),
        ("soft-affinity", "zone", "give the hosts a zone"),
        ("anti-affinity", "Row", "did you mean row?"),
        ("soft-affinity", "row", None),
        ("anti-affinity", "zone", None),
    ],
)
def test_a_scope_that_no_host_has(policy, scope, fix):
    given = two_hosts({"rack": "r1"}, {"labels": {"row": 1}}, group("g", policy, scope=scope))
    if fix is None:
        assert read(given).groups["g"].scope == scope
    else:
        with pytest.raises(InputError, match=rf'groups\[g\].scope: no host has the scope "{scope}"; {fix}'):
            read(given)


def test_an_instance_of_the_fleet_is_checked_like_a_request():
    with pytest.raises(InputError, match=r"instances\[vm\].where: .* write 'r1'"):
        api.audit_fleet(two_hosts({}, {}, on("a", "vm") | {"where": "rack != r1"}))


WORDS = (
    "rack",
    "labels",
    "labels.gen",
    "labels.nics",
    "storage",
    "vcpus",
    "r1",
    "null",
    "@",
    "*",
    "'r1'",
    "`3`",
    "`[1]`",
)
FORMS = (
    *(
        "{} == {}",
        "{} > {}",
        "{} || {}",
        "{} && {}",
        "{} | {}",
        "{}.{}",
        "{}[?{}]",
        "{}[*].{}",
        "[{}, {}]",
        "{{a: {}}}",
    ),
    *(
        "!{}",
        "({})",
        "{}[0]",
        "{}[1:]",
        "{}[]",
        "contains({}, {})",
        "starts_with({}, {})",
        "contains({})",
        "map(&{}, {})",
    ),
)


def expression(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(WORDS)
    return rng.choice(FORMS).format(expression(rng, depth - 1), expression(rng, depth - 1))


def test_any_expression_chooses_hosts_or_is_refused():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(int(os.environ.get("QUORATE_EXAMPLES", "1000"))):
        try:
            outcomes[chosen(where=expression(rng, 3))] += 1
        except InputError:
            outcomes["refused"] += 1
    assert outcomes.keys() == {"refused", "", "a", "b", "ab"}
