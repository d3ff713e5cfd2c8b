"""A fence of several entries, and agents that run on a peer, in the jobs on hosts and on voters."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.encoding import encoded
from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.config import fences
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Silence
from support.simulation import vm
from support.voting_cluster import VotingCluster

SBD = {"wait": 10, "slots": {"disk": 0}}
DAEMON = {"slots": {"disk": 0}, "has_watchdog": True, "follows_pacemaker": False}
DEAD = {"failed": True, "msg": "Connection timed out"}
MISSING = {"failed": True, "msg": "was not found", "unavailable": True}


class Devices(VotingCluster):
    """`faults` has the reply of an agent, or of an agent on one runner. Each agent is a switch of its own."""

    def __init__(self, folder, voters=("h1", "h2", "h3"), hosts=3, instances=()):
        super().__init__(folder, voters, hosts, instances=[vm("web", home=["h1"]), *instances])
        self.faults, self.tried, self.as_job, self.opened, self.daemon = {}, [], set(), set(), DAEMON
        self.play("place").succeeded()
        self.check()

    def give(self, *entries, to="h1"):
        """Each is an agent, or `agent@via`."""
        self._variables_by_host()[to]["quorate_fence"] = [
            {"agent": agent, "via": via, "options": {"plug": to}}
            for agent, _, via in (entry.partition("@") for entry in entries)
        ]

    def lose(self, host="h1"):
        self.machines[host].cut = True
        self.masters["db"].silent.add(host)
        return self

    def _reply(self, title, call):
        if call.module == "_verify":
            return {"replies": [encoded({"unheard": {}, "sbd": self.daemon}) for _ in call.arguments["requests"]]}
        if call.module != "fence":
            return super()._reply(title, call)
        self.as_job.update([call.host] * (not call.fence_of))
        return self._agent(call.host, call.arguments, call.arguments["state"])

    def _vote(self, voter, request):
        for fence in request["order"].get("fences", {}).values():
            reply = self._agent(voter, fence, "off" if request["order"]["op"] == "fence" else "validate")
            if isinstance(reply, Silence):
                return {"silent": reply.reason}
            if reply.get("failed"):
                return {"failed": reply["msg"], "unavailable": bool(reply.get("unavailable"))}
            return {**super()._vote(voter, request), **({"sbd_wait": 10} if "sbd" in reply else {})}
        return super()._vote(voter, request)

    def _agent(self, runner, fence, state):
        agent, plug = fence["agent"], fence["options"].get("plug")
        fault = self.faults.get(f"{agent}@{runner}") or self.faults.get(agent)
        self.tried += [f"{agent}@{runner}"] * (state != "validate")
        if fault and not (fault is DEAD and state == "validate"):
            return fault
        reply = {"state": "on" if state == "status" else state, **({"sbd": SBD} if agent == "sbd" else {})}
        if state == "off":
            self.opened.add(agent)
            self.power_off(plug)
        elif state == "on" and agent in self.opened:
            self.world.power_on(plug)
            self.machines[plug].cut, reply["changed"] = False, True
        return reply


def rescue(sim, job, **variables):
    return sim.play(job, **variables, **({"target": "h1"} if job == "evacuate" else {}))


each_job = pytest.mark.parametrize(("job", "first"), [("evacuate", "localhost"), ("master_failover", "h2")])


@each_job
def test_entries_are_tried_in_order_until_one_confirms(tmp_path, job, first):
    sim = Devices(tmp_path).lose()
    sim.give("bmc", "pdu@peer", "other", "manual")
    sim.faults = {"bmc": DEAD, "pdu": DEAD, "other": DEAD}
    plan = rescue(sim, job, check=True).succeeded().text
    assert "by entry 1, bmc on" in plan and "or else by entry 2, pdu, or else by entry 3, other;" in plan
    assert not sim.tried

    rescue(sim, job).failed("entry 1, bmc on", "entry 2, pdu on h2: Connection", "entry 3", "confirm_fenced=h1")
    assert sim.tried == [f"bmc@{first}", "pdu@h2", f"other@{first}"] and sim.machines["h1"].on
    assert (sim.where(), sim.serving()) == ({"web": "h1"}, ["h1"])

    sim.tried, sim.faults = [], {"bmc": DEAD}
    text = rescue(sim, job).succeeded().text
    assert sim.tried == [f"bmc@{first}", "pdu@h2"] and not sim.machines["h1"].on
    assert "by entry 2, pdu on h2: " in text and "power is off" in text
    assert "The fence of h1 failed with entry 1, bmc on" in text and "Connection timed out" in text


@each_job
def test_a_check_passes_over_an_agent_that_is_missing(tmp_path, job, first):
    sim = Devices(tmp_path).lose()
    sim.give("bmc", "pdu")
    sim.faults = {"bmc": MISSING}
    text = rescue(sim, job, check=True).succeeded().text
    assert "by entry 2, pdu on" in text and "was not found" in text
    sim.faults["pdu"] = MISSING
    rescue(sim, job, check=True).failed("entry 1", "entry 2")


@each_job
def test_sbd_is_not_said_to_have_cut_the_power(tmp_path, job, first):
    sim = Devices(tmp_path).lose()
    sim.give("sbd@peer")
    text = rescue(sim, job).succeeded().text
    assert "by sbd on h2: its watchdog has had 10 s" in text and "power is off" not in text


@pytest.mark.parametrize("job", ["evacuate", "master_failover"])
def test_the_next_peer_stands_in_for_one_that_cannot_run_the_agent_up_to_three(tmp_path, job):
    hosts = [f"h{number}" for number in range(1, 8)]
    sim = Devices(tmp_path, hosts, len(hosts)).lose().lose("h3")
    sim.give("pdu@Peer")
    sim.faults = {"pdu": MISSING}
    rescue(sim, job).failed("pdu on h2: was not", "pdu on h4: was not", "pdu on h5: was not")
    assert not {"pdu@h1", "pdu@h3", "pdu@h6"} & set(sim.tried)
    sim.faults = {"pdu@h2": MISSING, "pdu@h4": Silence("No route")}
    assert "by pdu on h5" in rescue(sim, job).succeeded().text


def test_a_peer_runs_the_agent_as_the_jobs_user_and_a_named_host_does_not(tmp_path):
    sim = Devices(tmp_path).lose()
    sim.give("bmc@h3", "pdu@peer")
    sim.faults = {"bmc": DEAD}
    rescue(sim, "evacuate").succeeded()
    assert (sim.tried, sim.as_job) == (["bmc@h3", "pdu@h2"], {"h2"})


def test_a_host_that_is_a_guest_of_the_victim_is_no_peer(tmp_path):
    sim = Devices(tmp_path, instances=[vm("h2", home=["h1"])]).lose()
    sim.give("pdu@peer")
    rescue(sim, "evacuate")
    assert sim.tried == ["pdu@h3"]


def test_a_voter_that_is_a_guest_of_the_victim_is_no_peer(tmp_path):
    sim = Devices(tmp_path, ("h1", "h2", "h3", "idle", "x"), instances=[vm("idle", home=["h1"])]).lose()
    sim.give("pdu@peer", "last@peer")
    sim.faults = {"pdu": MISSING}
    text = rescue(sim, "master_failover").succeeded().text
    assert "pdu on idle: it is a guest of h1" in text and "pdu@idle" not in sim.tried


def test_a_host_named_peer_keeps_its_name_except_in_its_own_fence(tmp_path):
    sim = Devices(tmp_path, ("peer", "h2", "h3"))
    sim.give("pdu@peer")
    sim.give("bmc@peer", to="peer")
    assert "a host named peer" in sim.play("verify").text
    assert {one for one in sim.tried if one[:3] in ("pdu", "bmc")} == {"pdu@peer", "bmc@h2", "bmc@h3"}
    assert "h1 is fenced: its power is off" in rescue(sim.lose(), "evacuate").succeeded().text


def test_a_guest_is_fenced_through_its_host_only_after_its_last_entry(tmp_path):
    sim = Devices(tmp_path, ("web", "h2", "h3"))
    sim.masters["db"].silent.add("web")
    sim.give("virsh", "cloud@peer", to="web")
    sim.faults = {"virsh": DEAD, "cloud": DEAD}
    assert "Fenced web through its host" in sim.play("master_failover").succeeded().text
    assert sim.tried == ["virsh@h2", "cloud@h2"] and not sim.where()


def test_restore_goes_on_to_the_entry_that_has_switched_the_host_off(tmp_path):
    sim = Devices(tmp_path).lose()
    sim.give("sbd@peer", "pdu", "bmc", "other")
    sim.faults = {"sbd": DEAD, "pdu": DEAD}
    rescue(sim, "evacuate").succeeded()
    sim.faults, sim.tried = {}, []
    assert "switched on by entry 3, bmc" in sim.play("restore", target="h1").succeeded().text
    assert sim.machines["h1"].on and "other@localhost" not in sim.tried


@pytest.mark.parametrize("check", [True, False])
def test_restore_refuses_a_host_that_only_sbd_could_switch_on(tmp_path, check):
    sim = Devices(tmp_path).lose()
    sim.give("sbd@peer", "manual")
    rescue(sim, "evacuate").succeeded()
    sim.play("restore", target="h1", check=check).failed("SBD cannot switch a host on", "by hand", changed=False)
    assert sim.table("hosts")["h1"]["state"] == "down"


def test_restore_takes_no_host_back_whose_sbd_has_not_started(tmp_path):
    sim = Devices(tmp_path).lose()
    sim.give("bmc", "/usr/sbin/fence_sbd@peer")
    rescue(sim, "evacuate").succeeded()
    sim.daemon = DAEMON | {"slots": {}}
    for check in (False, True):
        sim.play("restore", target="h1", check=check).failed("No sbd is seen to run on h1")
    assert sim.table("hosts")["h1"]["state"] != "up" and sim.where() == {"web": "h2"}
    sim.daemon = DAEMON
    sim.play("restore", target="h1").succeeded()


def findings(sim):
    found = sim.play("verify").artifact["findings"]
    return [
        (one["kind"], one["message"]) for one in found if one["subject"] == "h1" and one["kind"].startswith("fence")
    ]


def test_verify_tries_each_entry_from_each_peer_and_names_the_one_at_fault(tmp_path):
    sim = Devices(tmp_path)
    sim.give("bmc", "pdu@peer", "bmc", "manual")
    assert findings(sim) == []
    sim.faults = {"pdu@h3": MISSING}
    assert findings(sim) == [("fence_failed", "The fence of h1 (entry 2, pdu) gives no status from h3: was not found")]


@pytest.mark.parametrize(
    ("daemon", "words"),
    [
        ({"slots": {}}, "no sbd watches"),
        ({"slots": {"disk": 1}}, "watches slot 1 of disk disk, and the agent would write to slot 0"),
        ({"slots": {"another": 0}}, "of disk another"),
        ({"has_watchdog": False}, "no watchdog"),
        ({"follows_pacemaker": True}, "Pacemaker"),
    ],
)
def test_verify_finds_an_sbd_that_would_stop_nothing(tmp_path, daemon, words):
    sim = Devices(tmp_path)
    sim.give("sbd@peer")
    assert findings(sim) == []
    sim.daemon = DAEMON | daemon
    ((kind, message),) = findings(sim)
    assert kind == "fence_unwatched" and words in message


def test_a_list_is_read_as_typed():
    def read(given):
        fence = fences.read(given, "f")
        return fence and [(entry.agent, entry.number) for entry in fence]

    assert read([None, {"agent": "a"}, "", {}, {"agent": "b"}, {"agent": "Manual"}]) == [("a", 2), ("b", 5)]
    assert read([{"agent": "a"}]) == read({"agent": "a"}) == [("a", None)]
    assert (read([]), read([None]), read([{"agent": "manual"}])) == (None, None, ())
    assert "hunter2" not in repr(fences.read({"agent": "a", "options": {"password": "hunter2"}}, "f"))


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"agent": "manual"}, r"f\[1\].agent: is manual.*put it last"),
        ("fence_apc password=hunter2", r"f\[1\]: is not a mapping"),
        ({"agent": "b", "timout": 5}, r"f\[1\]: .*did you mean timeout"),
    ],
)
def test_a_bad_entry_is_named(second, words):
    with pytest.raises(InputError, match=words) as raised:
        fences.read([{"agent": "a"}, second, {"agent": "c"}], "f")
    assert "hunter2" not in str(raised.value)
