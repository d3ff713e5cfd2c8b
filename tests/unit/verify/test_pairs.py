"""The trials between hosts, on modelled hosts: what they cost, whom they blame, and what they leave."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.encoding import decoded, encoded
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.batching import one_call_per_host
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Silence, side_by_side
from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.declared import DeclaredHost
from ansible_collections.quorate.cluster.plugins.plugin_utils.verify import migration, pools
from ansible_collections.quorate.cluster.plugins.plugin_utils.verify.trials import Trials
from support.plays import finish


class Hosts:
    def __init__(self, count):
        self.names = [f"h{number}" for number in range(count)]
        self.folders = {}
        self.share_a_folder(self.names)
        self.cells, self.listening, self.dead, self.mute, self.deaf = {}, set(), set(), set(), set()
        self.calls, self.tried = Counter(), []
        self.paths, self.declared = {}, True
        self.before = lambda trial: None  # may return an outcome in the host's place

    def share_a_folder(self, names):
        folder = set()
        self.folders |= dict.fromkeys(names, folder)

    def verify(self, most_peers=4):
        report = {"fault": None, "declared": self.declared, "folder": "/srv", "inode": 2}
        pools_of = {name: {"nfs": report | {"folder": self.paths.get(name, "/srv")}} for name in self.names}
        seen = {name: SimpleNamespace(guests={}, addresses=[], pools=pools_of[name]) for name in self.names}
        hosts = {name: DeclaredHost({"cell": self.cells.get(name)}, "", {}, None, None) for name in self.names}
        cluster = SimpleNamespace(hosts=hosts, seen=seen, lacking_pools={})
        cluster.declared = SimpleNamespace(requests={})
        trials = Trials(30, most_peers, hosts=hosts)
        jobs = {subject: subject.verify(trials, cluster) for subject in (migration, pools)}
        finish(one_call_per_host(side_by_side(jobs)), self._answer)
        self.proved = trials.report.proved
        return {(one["kind"], one["subject"]) for one in trials.report.findings}

    def _answer(self, call):
        self.calls[call.host] += 1
        if call.host in self.dead:
            return Silence("No route to host")
        return {"replies": [encoded(self._outcome(decoded(text))) for text in call.arguments["requests"]]}

    def _outcome(self, trial):
        if isinstance(outcome := self.before(trial), dict):
            return outcome
        host, folder = trial["host"], self.folders[trial["host"]]
        match trial["name"]:
            case "listen":
                self.listening.add(host)
                return {"listening": {}}
            case "connect":
                self.tried.append((host, peer := trial["target"]["name"]))
                return {"fault": "denied"} if host in self.mute or peer in self.deaf | self.dead else {}
            case "write_sample":
                folder.add(host)
                return {"samples": [{"name": host}], "written": True}
            case "read_samples":
                return {} if trial["samples"][0]["name"] in folder else {"fault": "not there"}
            case "sweep":
                folder.clear()
                return {}
        place = folder if trial["name"] == "remove_sample" else self.listening
        intact = host in place
        place.discard(host)
        return {"intact": intact, "listed": False}


@pytest.mark.parametrize("count", [2, 3, 5, 6, 7, 40, 300])
def test_the_work_grows_with_the_hosts(count):
    hosts = Hosts(count)
    assert hosts.verify() == set() and len(hosts.proved) == 2
    assert set(hosts.calls.values()) == {3}
    assert len(set(hosts.tried)) == len(hosts.tried) == count * (count - 1 if count <= 5 else 2)
    assert not hosts.listening and not hosts.folders["h0"]


def test_every_pair_can_be_asked_for_and_cells_are_apart():
    hosts = Hosts(14)
    hosts.cells = dict.fromkeys(hosts.names[:7], "east")
    hosts.verify(most_peers=14)
    assert len(hosts.tried) == 2 * 7 * 6
    assert all(hosts.cells.get(host) == hosts.cells.get(peer) for host, peer in hosts.tried)


@pytest.mark.parametrize("seed", range(30))
def test_a_fault_is_put_down_to_its_host(seed):
    chance = random.Random(seed)
    hosts = Hosts(chance.randint(3, 30))
    stray, cut_off = chance.choice(hosts.names), chance.choice(hosts.names)
    hosts.share_a_folder([stray])
    chance.choice([hosts.mute, hosts.deaf]).add(cut_off)
    assert hosts.verify() == {("pool_not_shared", stray), ("migration_failed", cut_off)}
    assert hosts.proved == [] and not hosts.listening and not any(hosts.folders.values())


@pytest.mark.parametrize("seed", range(30))
def test_any_split_of_a_pool_is_found(seed):
    chance = random.Random(seed)
    hosts = Hosts(chance.randint(2, 30))
    hosts.share_a_folder(chance.sample(hosts.names, chance.randrange(1, len(hosts.names))))
    assert {kind for kind, __ in hosts.verify()} == {"pool_not_shared"}


def test_a_host_that_dies_meanwhile_is_a_finding_and_others_remove_its_sample():
    hosts = Hosts(4)
    hosts.before = lambda trial: trial["name"] == "connect" and hosts.dead.add("h3")
    assert hosts.verify() == {("host_unknown", "h3")}
    assert not hosts.folders["h0"]


def test_a_run_that_another_has_disturbed_blames_no_host_and_proves_nothing():
    hosts = Hosts(3)
    hosts.before = lambda trial: trial["name"] == "connect" and (hosts.folders["h0"].clear(), hosts.listening.clear())
    assert {kind for kind, __ in hosts.verify()} == {"unproven"} and hosts.proved == []


def test_a_pool_at_another_path_is_not_shared():
    hosts = Hosts(3)
    hosts.paths["h0"] = "/mnt"
    assert hosts.verify() == {("pool_not_shared", "h0")}


@pytest.mark.parametrize("declared", [True, False])
def test_a_read_only_pool_is_a_finding_only_if_it_is_meant_for_disks(declared):
    hosts = Hosts(2)
    hosts.declared = declared
    hosts.before = lambda trial: trial["name"] == "write_sample" and {"fault": "read-only", "part": "read_only"}
    assert hosts.verify() == {("pool_denied", host) for host in hosts.names if declared}


@pytest.mark.parametrize("blind", range(1, 8))
def test_every_host_must_see_a_lun_that_one_guest_uses(blind):
    def on_an_array(trial):
        if trial["name"] == "write_sample":
            return {"samples": [{"name": "lun"}] * (trial["host"] == "h0")}
        return trial["name"] == "read_samples" and ({"fault": "missing"} if trial["host"] == f"h{blind}" else {})

    hosts = Hosts(8)
    hosts.before = on_an_array
    assert hosts.verify() == {("pool_not_shared", f"h{blind}")}
