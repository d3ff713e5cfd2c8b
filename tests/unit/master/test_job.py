"""The master jobs as the engine sees them, on voters in memory: their calls, and their result."""

import base64
import json

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils import jobs
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Hook, Silence
from ansible_collections.quorate.cluster.plugins.plugin_utils.master import job, reader, status_votes
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election import election
from support.plays import PlainPlay, finish
from support.world import World

DB = {"name": "db", "service": "postgresql"}


class Cluster:
    """Each master has a world of its own, in which a is the master."""

    def __init__(self, *names):
        self.worlds = {name: World.founded() for name in names}
        self.variables = {"quorate_master": [DB | {"name": name} for name in names], "quorate_fence": {"agent": "x"}}
        self.play = PlainPlay({"quorate_voters": list("abc")}, self.variables)
        self.calls = []
        self.hooks, self.failing = [], set()

    def set_hooks(self, folder):
        self.variables["quorate_hooks"] = {"maintain": "missing.yml"}
        for hook in ("before_promote", "after_promote"):
            (folder / hook).touch()
            self.variables["quorate_hooks"][hook] = str(folder / hook)

    def silence(self, host):
        for world in self.worlds.values():
            world.silent.add(host)

    def run(self, start, name="master_failover"):
        return finish(start(self.play.context(name)), self._answer)

    def _answer(self, call):
        self.calls.append(call)
        if isinstance(call, Hook):
            hook = call.file.rpartition("/")[2]
            self.hooks.append((hook, call.host, self.worlds[call.promotion["name"]].serving()))
            return {"error": "no such zone" if hook in self.failing else None}
        if call.module == "_heal":
            return next(iter(self.worlds.values())).keep_record(call)
        if call.module == "fence":
            for world in self.worlds.values() if call.arguments["state"] == "off" else ():
                world.hosts[call.fence_of] = world.hosts[call.fence_of].switched_off()
            return {"state": call.arguments["state"]}
        requests = [json.loads(base64.b64decode(text)) for text in call.arguments["requests"]]
        replies = [self._reply(call.host, its["settings"]["name"], its["order"]) for its in requests]
        if "silent" in replies[0]:
            return Silence(replies[0]["silent"])
        return {"replies": [base64.b64encode(json.dumps(reply).encode()).decode() for reply in replies]}

    def _reply(self, host, name, order):
        return self.worlds[name].deliver(host, {"op": "look"} if order["op"] == "vote" else order)


@pytest.fixture(autouse=True)
def no_ledger(monkeypatch):
    monkeypatch.setattr(reader, "round_trips", lambda variables, voters: {})


def test_masters_share_their_calls_and_one_that_fails_stops_no_other():
    cluster = Cluster("db", "web")
    cluster.silence("a")
    cluster.worlds["web"].edit("b", broken=("promote",))
    result = cluster.run(job.run).as_json()
    assert [call.host for call in cluster.calls].count("a") == 1
    assert (result["complete"], result["changed"], result["masters"]["db"]["master"]) == (False, True, "b")
    assert result["summary"][0] == 'Master "web": NOT DONE'
    assert result["problems"] == [f"web: {result['reason']}"] and "could not be promoted" in result["reason"]
    assert "db: Promoting b" in cluster.play.said


def test_a_recorded_voter_that_left_the_inventory_is_not_called():
    cluster = Cluster("db")
    cluster.play.groups["quorate_voters"].remove("c")
    result = cluster.run(job.run, "master_check")
    assert result.complete and result.reason is None and not result.problems
    assert any("c is silent (it is not in the inventory)" in note for note in result.notes)
    assert {call.host for call in cluster.calls} == {"a", "b"}


@pytest.mark.parametrize(("via", "states"), [(None, []), ("c", []), ("localhost", ["validate", "off"])])
def test_only_a_host_without_a_vote_fences_outside_a_lock(via, states):
    cluster = Cluster("db")
    cluster.silence("a")
    cluster.variables["quorate_fence"]["via"] = via
    assert cluster.run(job.run).complete and not cluster.worlds["db"].hosts["a"].on
    fences = [(call.host, call.arguments["state"]) for call in cluster.calls if call.module == "fence"]
    assert fences == [(via, state) for state in states]


def test_a_fault_in_mid_run_is_told_with_what_was_done(monkeypatch):
    cluster = Cluster("db")
    monkeypatch.setattr(election, "promote", lambda run, term: 1 / 0)
    cluster.silence("a")
    result = cluster.run(job.run)
    assert (result.complete, result.changed) == (False, True) and "ZeroDivisionError" in result.reason
    assert "  - Fenced a from b: the power is off." in result.summary
    assert result.details["voters"]["b"]["state"] == "follows a"
    assert not cluster.worlds["db"].hosts["b"].record.promises


def test_a_reply_that_cannot_be_read_may_hide_a_change():
    cluster = Cluster("db")
    cluster.worlds["db"].before = lambda name, order: {"record": {"format": 1}} if order["op"] == "promise" else None
    result = cluster.run(job.run, "master_switchover")
    assert (result.complete, result.changed) == (False, True) and "Nothing was changed" not in str(result.summary)


def test_another_job_can_begin_with_a_switchover_and_outlives_its_refusal():
    def drain(context):
        return (yield from job.perform(context, "switchover")).as_json()

    cluster = Cluster("db")
    done = cluster.run(drain, "drain")
    assert (done["job"], done["master"], done["reason"]) == ("master_switchover", "b", None)
    cluster.variables["quorate_candidate"] = "z"
    refused = cluster.run(drain, "drain")
    assert (refused["changed"], refused["masters"]) == (False, {}) and "is not in quorate_voters" in refused["reason"]


def test_hooks_run_around_a_promotion_and_only_then(tmp_path):
    cluster = Cluster("db")
    cluster.set_hooks(tmp_path)
    assert cluster.run(job.run).complete and cluster.run(job.run, "master_init").complete
    cluster.silence("a")
    assert finish(job.run(cluster.play.context("master_failover", check=True)), cluster._answer).complete
    assert not cluster.hooks
    assert cluster.run(job.run).complete
    assert cluster.hooks == [("before_promote", "b", ""), ("after_promote", "b", "b")]
    assert cluster.calls[-1].promotion == {"name": "db", "master": "b", "address": "b", "previous": "a"}


def test_a_switchover_goes_back_though_before_promote_fails_everywhere(tmp_path):
    cluster = Cluster("db")
    cluster.set_hooks(tmp_path)
    cluster.failing.add("before_promote")
    result = cluster.run(job.run, "master_switchover")
    assert "called off" in result.reason and "the before_promote hook failed: no such zone" in result.reason
    assert cluster.hooks == [("before_promote", "b", ""), ("before_promote", "a", ""), ("after_promote", "a", "a")]


def test_a_failover_waits_for_before_promote_and_tells_of_after_promote(tmp_path):
    cluster = Cluster("db")
    cluster.set_hooks(tmp_path)
    cluster.silence("a")
    cluster.failing = {"before_promote"}
    assert "b could not be promoted" in cluster.run(job.run).reason and cluster.worlds["db"].serving() == ""
    cluster.failing = {"after_promote"}
    assert "b serves, but the after_promote hook failed" in cluster.run(job.run).reason
    assert cluster.worlds["db"].serving() == "b"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (False, None),
        ("host_unknown", None),
        ("yes", "counts voter_unknown"),
        ("host_unknown, Voter-Unknown", "counts voter_unknown"),
        ("lag", "is not allowed"),
    ],
)
def test_a_check_fails_on_the_findings_that_are_named_and_bears_those_of_status(given, words):
    cluster = Cluster("db", "web")
    cluster.silence("c")
    cluster.variables["quorate_fail_on_findings"] = given
    result = cluster.run(jobs.start, "master_check")
    assert result.complete if words is None else words in result.reason
    assert len(result.details["findings"]) == (0 if given == "lag" else 2)


def test_a_misspelt_variable_is_refused_before_any_call():
    cluster = Cluster("db")
    cluster.variables["quorate_candidat"] = "c"
    assert "did you mean quorate_candidate?" in cluster.run(job.run, "master_switchover").reason
    assert not cluster.calls


def test_status_is_told_the_votes_or_why_there_are_none():
    cluster = Cluster("db", "web")
    cluster.silence("c")
    votes = cluster.run(status_votes.collect, "status")
    assert [(its["master"], its["silent"]) for its in votes.verdicts.values()] == [("a", ["c"])] * 2
    assert len(cluster.calls) == 3
    cluster.play.left_out.add("b")
    assert "leaves out b" in cluster.run(status_votes.collect, "status").notes[0]
    cluster.variables["quorate_voter"] = {"witnes": True}
    assert "did you mean witness?" in cluster.run(status_votes.collect, "status").errors[0]


def test_verdicts_count_the_recorded_voters_not_those_asked():
    cluster = Cluster("db")
    cluster.play.groups["quorate_voters"] = ["a"]
    assert cluster.run(status_votes.collect, "status").verdicts["db"]["outcome"] == "no_quorum"


def test_a_switchover_without_a_candidate_names_the_silent_server_beside_the_witness():
    world = World.founded()
    world.silent.add("b")
    reason = world.play("switchover", members={"c": {"witness": True}}).facts["reason"]
    assert "b is silent" in reason and "c is a witness" in reason
