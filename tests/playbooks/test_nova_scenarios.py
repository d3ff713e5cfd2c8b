"""Twins of the scheduling scenarios in Nova's functional test_server_group.py, which the comments name.

Each scenario has a group of its own, so that one run serves many. The scenarios about groups alone are in
plays/server_groups.yml, and the one about cells is in test_inventories.py.
"""

import json
import re

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.checkout import ROOT
from support.cluster import Cluster, instance

TWO, THREE = ["h1", "h2"], ["h1", "h2", "h3"]


class Story:
    def __init__(self, cluster):
        self.cluster = cluster
        self.groups, self.asked = [], {}

    def group(self, name, policy, *members, rules=None, **keys):
        """Members are called name-a, name-b and so on. They may use two hosts, as in most of Nova's tests."""
        self.groups.append({"name": name, "policy": policy, "rules": rules or {}})
        for letter, own in zip("abcd", members or ({}, {}), strict=False):
            self.ask(f"{name}-{letter}", **keys | own)

    def ask(self, name, **keys):
        defaults = {"memory_mb": 16, "hosts": TWO, "groups": [name.rpartition("-")[0]], "image": "one"}
        self.asked[name] = instance(name, **defaults | keys)

    def play(self, job, **variables):
        self.cluster.vars["quorate_instances"] = list(self.asked.values())
        return self.cluster.play(job, **variables)

    def boot(self):
        """Make the groups with the module, place their members, and see that each group lists its own."""
        members = {
            group["name"]: sorted(name for name, one in self.asked.items() if one["groups"] == [group["name"]])
            for group in self.groups
        }
        local = {"hosts": "localhost", "gather_facts": False}
        listing = {"quorate.cluster.server_group_info": {}, "register": "found"}
        listing["failed_when"] = "found.server_groups | items2dict('name', 'members') != quorate_expected"
        audit = {"quorate.cluster.fleet_info": {}, "register": "known"}
        audit["failed_when"] = (
            f"known.fleet.instances | length != {len(self.asked)} or 'group_broken' in"
            " (known.fleet | quorate.cluster.audit_fleet).findings | map(attribute='kind')"
        )
        playbook = self.cluster.folder / "boot.yml"
        plays = [
            local | {"tasks": [{"quorate.cluster.server_group": group} for group in self.groups]},
            {"import_playbook": "quorate.cluster.place"},
            local | {"tasks": [listing, audit]},
        ]
        playbook.write_text(json.dumps(plays))
        self.play(playbook, expected=members).succeeded()

    def hosts(self, group):
        return [host for name, host in sorted(self.cluster.where().items()) if name.rpartition("-")[0] == group]

    def pids(self):
        return {name: pid for host in self.cluster.hosts.values() for name, pid in host.running().items()}


@pytest.fixture
def story(tmp_path):
    with Cluster(tmp_path) as cluster:
        for variables in cluster.host_vars.values():
            variables["quorate_host"].update(vcpus=64, disk_gb=100)
        yield Story(cluster)


def refusals(outcome):
    return {entry["instance"]: entry for entry in outcome.artifact["plan"]["unplaced"]}


def test_boot_rebuild_and_resize(story):
    policies = {"near": "affinity", "far": "anti-affinity", "nearish": "soft-affinity", "farish": "soft-anti-affinity"}
    big = {"near": {"memory_mb": 3500}, "nearish": {"storage": "local", "disk_gb": 40}}
    for name, policy in policies.items():
        story.group(name, policy, **big.get(name, {}))
    story.group("pairs", "anti-affinity", {}, {}, {}, {}, rules={"max_server_per_host": 2})
    story.boot()
    # test_boot_servers_with_{affinity, anti_affinity, soft_affinity, soft_anti_affinity}
    assert [len(set(story.hosts(name))) for name in policies] == [1, 2, 1, 2]
    assert sorted(story.hosts("pairs")) == ["h1", "h1", "h2", "h2"]

    # test_rebuild_with_{affinity, anti_affinity, soft_affinity, soft_anti_affinity}
    # test_resize_to_same_host_with_anti_affinity
    where, pids = story.cluster.where(), story.pids()
    rebuilt = [f"{name}-b" for name in policies]
    for name in rebuilt:
        story.asked[name]["image"] = "two"
    story.asked["far-a"]["vcpus"] = 2
    plan = story.play("place", confirm=[*rebuilt, "far-a"]).succeeded().artifact["plan"]
    actions = {step["instance"]: step["action"] for wave in plan["waves"] for step in wave}
    assert actions == dict.fromkeys(rebuilt, "rebuild") | {"far-a": "resize"}
    assert story.cluster.where() == where
    assert {name for name, pid in story.pids().items() if pid != pids[name]} == set(rebuilt)

    # test_boot_servers_with_affinity_no_valid_host, test_boot_server_with_anti_affinity_no_valid_host,
    # test_boot_server_with_anti_affinity_rules, test_boot_servers_with_soft_affinity_no_resource_on_first_host
    for name in ("near", "far", "nearish", "pairs"):
        story.ask(f"{name}-z", **big.get(name, {}))
    refused = refusals(story.play("place", allow_partial=True).succeeded())
    assert refused.keys() == {"near-z", "far-z", "pairs-z"}
    assert all("No valid host" in entry["reason"] for entry in refused.values())
    assert (refused["far-z"]["rejected"]["group:far"], refused["pairs-z"]["rejected"]["group:pairs"]) == (2, 2)
    assert story.cluster.where().keys() - where.keys() == {"nearish-z"}
    assert len(set(story.hosts("nearish"))) == 2


def test_migrate_and_evacuate(story):
    first, second, stays = {"home": "h1"}, {"home": "h2"}, {"home": "h2", "on_failure": "ignore"}
    for job in ("move", "save"):
        story.group(f"{job}-near", "affinity", stays, second)
        story.group(f"{job}-far", "anti-affinity", first, second)
        story.group(f"{job}-far3", "anti-affinity", first, second, hosts=THREE)
        story.group(f"{job}-nearish", "soft-affinity", stays, second)
        story.group(f"{job}-farish", "soft-anti-affinity", first, second)
    story.boot()
    booted = story.cluster.where()
    assert booted == {name: request["home"] for name, request in story.asked.items()}

    # test_migrate_with_group_no_valid_host
    stuck = ["move-near-b", "move-far-b"]
    assert refusals(story.play("migrate", target=stuck).failed("No valid host")).keys() == set(stuck)
    assert story.cluster.where() == booted

    # test_migrate_with_{anti_affinity, soft_affinity, soft_anti_affinity}
    story.play("migrate", target="move-far3-b,move-nearish-b,move-farish-b").succeeded()
    assert story.cluster.where() == booted | {"move-far3-b": "h3", "move-nearish-b": "h1", "move-farish-b": "h1"}

    # test_migrate_with_anti_affinity_confirm_updates_scheduler
    story.ask("move-far3-c", hosts=THREE)
    story.play("place").succeeded()
    assert story.hosts("move-far3") == ["h1", "h3", "h2"]

    # test_evacuate_with_{anti_affinity, soft_affinity, soft_anti_affinity}
    # test_evacuate_with_{anti_affinity, affinity}_no_valid_host
    story.cluster.hosts["h2"].cut()
    left = refusals(story.play("evacuate", target="h2").failed("No valid host"))
    assert "group:save-far" in left["save-far-b"]["rejected"]
    assert "save-near" in left["save-near-b"]["reason"]
    assert {group: story.hosts(f"save-{group}") for group in ("near", "far", "far3", "nearish", "farish")} == {
        "near": [],
        "far": ["h1"],
        "far3": ["h1", "h3"],
        "nearish": ["h1"],
        "farish": ["h1", "h1"],
    }

    # test_boot_servers_with_soft_anti_affinity_one_available_host
    story.ask("move-farish-c")
    story.play("place", target="move-farish-c").succeeded()
    assert story.hosts("move-farish") == ["h1", "h1", "h1"]


def test_the_manuals_example_and_then_a_batch_over_its_quota(story):
    cluster = story.cluster
    example = cluster.folder / "example.yml"
    example.write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/server-groups.md").read_text(), re.DOTALL)[1])
    cluster.vars["quorate_quotas"] = {"default": {"server_group_members": 2}}
    cluster.vars["quorate_address_pools"] = ["127.9.0.0/24"]
    story.asked["db"] = instance("db", count=2, groups=["db"])
    story.play(example).succeeded()

    def traces():
        records = connect(cluster.vars).read("instances", "groups", "definitions", "steps").tables
        return records, story.pids(), sorted(cluster.folder.glob("h*/state/guests/*"))

    # test_boot_servers_with_affinity_overquota
    before = traces()
    cluster.vars["quorate_groups"] = {"new": {"policy": "affinity"}}
    story.asked["db"]["count"] = 3
    story.ask("new-a", network="127.9.0.0/24")
    assert refusals(story.play("place", allow_partial=True)).keys() == {"db-3", "new-a"}
    assert traces() == before
