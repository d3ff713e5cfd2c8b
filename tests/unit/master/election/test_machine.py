"""What each job decides, and the words in which it refuses."""

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election.machine import steps
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election.run import Run
from support.world import DAMAGED, Host, World, done, job, on, refused


@pytest.fixture
def world():
    return World.founded()


@pytest.fixture
def bereft(world):
    """The master, a, is cut off but still serves."""
    world.silent.add("a")
    return world


class TestFailover:
    @pytest.mark.parametrize(
        ("positions", "options", "winner", "why"),
        [
            ({"c": 5}, {"members": {"b": {"priority": 9}}}, "c", "freshest"),
            ({}, {"members": {"c": {"priority": 1}}, "rtt_ms": {("a", "b"): 1}}, "c", "highest priority"),
            ({}, {"rtt_ms": {("a", "b"): 9, ("a", "c"): 1}}, "c", "nearest"),
            ({}, {}, "b", "first by name"),
            ({}, {"members": {"b": {"witness": True}}}, "c", "only eligible"),
            ({"c": 5}, {"candidate": "b", "accept_loss": True}, "b", "you accepted that b is behind c by 5"),
        ],
    )
    def test_the_choice(self, bereft, positions, options, winner, why):
        for name, position in positions.items():
            bereft.edit(name, position=position)
        before = dict(bereft.hosts)
        foretold = done(bereft, "failover", check_mode=True, **options)
        assert f"Would promote {winner}" in foretold.summary and why in foretold.summary
        assert "assumes that the fence succeeds" in foretold.summary and bereft.hosts == before
        assert done(bereft, "failover", **options).facts["verdict"]["master"] == winner == bereft.serving()
        assert not bereft.hosts["a"].on
        assert not done(bereft, "failover").facts["changed"]

    def test_a_master_that_answers_is_stopped_not_fenced(self, world):
        world.edit("a", serving=False)
        done(world, "failover")
        assert world.serving() == "b" and world.hosts["a"].on and not world.hosts["a"].address

    def test_a_stopped_master_that_is_ahead_is_started_again(self, world):
        world.edit("a", serving=False, position=9)
        assert "a is the master again" in done(world, "failover").summary

    def test_it_chooses_again_if_the_candidate_turns_out_to_be_behind(self, bereft):
        bereft.before = lambda name, order: bereft.edit("c", position=7) if order["op"] == "fence" else None
        done(bereft, "failover")
        assert bereft.serving() == "c"

    @pytest.mark.parametrize("reply", [{"silent": "timed out"}, {"failed": "it outlasts a kill"}])
    def test_a_master_that_answers_and_is_not_stopped_is_fenced_only_on_the_users_word(self, world, reply):
        world.edit("a", serving=False)
        on(world, "stop", reply)
        assert "fence" not in done(world, "failover", check_mode=True).summary
        report = world.play("failover")
        assert "quorate_confirm=a" in report.facts["reason"] and world.hosts["a"].on and not world.serving()
        assert "Tried to stop a" in report.summary and "Nothing was changed" not in report.summary
        assert "fence a if that fails" in done(world, "failover", check_mode=True, confirmed=("a",)).summary
        done(world, "failover", confirmed=("a",))
        assert not world.hosts["a"].on and world.serving() == "b"

    @pytest.mark.parametrize("fault", ["a full disk", "a late look", "a failed look"])
    def test_a_degraded_master_is_fenced_only_on_the_users_word_and_a_check_foresees_it(self, world, fault):
        world.edit("a", serving=False, broken=("disk",) if fault == "a full disk" else ())
        if fault != "a full disk":
            on(world, "look", {"degraded" if fault == "a late look" else "failed": fault}, "a")
        for check_mode in (True, False):
            refused(world, "failover", "a is degraded", "quorate_confirm=a", check_mode=check_mode)
        refused(world, "failover", "quorate_confirm=a", confirmed_fenced=("a",))
        assert "Would fence a" in done(world, "failover", check_mode=True, confirmed=("a",)).summary
        assert "Fenced a" in done(world, "failover", confirmed=("a",)).summary
        assert not world.hosts["a"].on and world.serving() == "b"

    def test_refusals(self, bereft):
        bereft.edit("c", position=1200)
        refused(bereft, "failover", "b is behind c by 1,200", "Name c instead", "accept_loss", candidate="b")
        refused(bereft, "failover", "b is a witness", candidate="b", members={"b": {"witness": True}})
        refused(bereft, "failover", "cannot be fenced: none", "fenced=a", members={"a": {"no_fence": "none"}})
        on(bereft, "fence", {"failed": "wrong password"})
        refused(bereft, "failover", "fence of a did not confirm", "wrong password")
        on(bereft, "reach", {"open": ["a port 22"]}, "c")
        refused(bereft, "failover", "peers still reach it (c at a port 22)", confirmed_fenced=("a",))
        on(bereft, "look", {"boot": "1", "forbidden": "Patroni manages it"}, "b")
        refused(bereft, "failover", "On b, Patroni")

    @pytest.mark.parametrize("reply", [{"failed": "a fabric agent"}, {"silent": "timed out"}])
    def test_a_fence_that_cannot_be_used_is_refused_before_the_vote(self, bereft, reply):
        before = dict(bereft.hosts)
        on(bereft, "validate_fences", reply)
        for check_mode in (True, False):
            refused(bereft, "failover", "a cannot be fenced. On b", *reply.values(), check_mode=check_mode)
        assert bereft.hosts == before

    def test_the_inventory_cannot_shrink_the_quorum(self, bereft):
        bereft.silent.add("c")
        refused(bereft, "failover", "1 of the 3 recorded voters", "c is silent", voters="b")
        refused(bereft, "failover", "needs half", override_quorum=True)

    def test_a_damaged_record_casts_no_vote(self, bereft):
        bereft.edit("c", record=DAMAGED)
        refused(bereft, "failover", "No majority", "on c, the record is damaged")

    def test_a_candidate_that_was_not_following(self, bereft):
        for name in "bc":
            bereft.edit(name, record=bereft.hosts[name].record._replace(follows=None))
        refused(bereft, "failover", "b was not following a")
        done(bereft, "failover", accept_loss=True)

    def test_the_users_word_stands_for_a_fence(self, world):
        world.hosts["a"] = world.hosts["a"].switched_off()
        on(world, "fence", {"failed": "the BMC has no power"})
        assert "Took your word" in done(world, "failover", confirmed_fenced=("a",)).summary

    def test_the_users_word_does_not_outweigh_an_answer(self, world):
        world.edit("a", serving=False)
        on(world, "stop", {"silent": "timed out"})
        report = world.play("failover", confirmed_fenced=("a",), members={"a": {"no_fence": "none"}})
        assert "has answered in this run" in report.facts["reason"] and not world.serving()

    def test_a_candidate_that_turns_unfit_is_not_promoted(self, bereft):
        def before(name, order):
            late = (name, order["op"]) == ("b", "look") and not bereft.hosts["a"].on
            return {"boot": "0", "unfit": "its disk fails"} if late else None

        bereft.before = before
        done(bereft, "failover")
        assert bereft.serving() == "c"

    def test_two_voters_need_the_override(self):
        world = World.founded("ab")
        world.silent.add("a")
        refused(world, "failover", "quorate_override_quorum=true, which fences a")
        done(world, "failover", override_quorum=True)
        assert world.serving() == "b" and not world.hosts["a"].on

    @pytest.mark.parametrize(("part", "words"), [("address", "did not move"), ("promote", "could not be promoted")])
    def test_a_half_done_job_fails_and_a_rerun_finishes_it(self, bereft, part, words):
        bereft.edit("b", broken=(part,))
        assert words in bereft.play("failover").facts["reason"]
        bereft.edit("b", broken=())
        done(bereft, "failover")
        assert bereft.serving() == "b" and bereft.hosts["b"].address

    def test_a_serving_master_is_not_replaced(self, world):
        refused(world, "failover", "a still serves", "master_switchover", candidate="b")
        world.edit("c", serving=True)
        refused(world, "failover", "A dispute", "quorate_target=c")


class TestSwitchover:
    def test_it_fences_nobody_and_the_old_master_follows(self, world):
        done(world, "switchover", candidate="c")
        assert world.serving() == "c" and all(host.on for host in world.hosts.values())
        assert [host.record.follows for host in world.hosts.values()] == ["c", "c", None]
        assert not done(world, "switchover", candidate="c").facts["changed"]

    def test_refusals(self, world):
        world.edit("a", position=30)
        refused(world, "switchover", "b is behind a by 30", candidate="b")
        world.silent.add("a")
        refused(world, "switchover", "a is silent", "master_failover")

    def test_a_last_write_that_does_not_arrive_calls_it_off(self, world):
        world.before = lambda name, order: world.edit("a", position=1) if order["op"] == "stop" else None
        assert "called off" in world.play("switchover").facts["reason"]
        assert world.serving() == "a" == done(world, "check").facts["master"]

    def test_a_master_that_falls_silent_once_stopped_has_told_its_last_write(self, world):
        def before(name, order):
            if order["op"] == "stop":
                world.edit("a", position=1)
            return {"silent": "timed out"} if name == "a" and not world.hosts["a"].serving else None

        world.before = before
        assert "b is behind a by 1" in world.play("switchover").facts["reason"] and not world.serving()

    def test_a_last_position_that_cannot_be_read_calls_it_off(self, world):
        world.before = lambda name, order: world.edit("a", position=None) if order["op"] == "stop" else None
        assert "cannot be read once it is stopped" in world.play("switchover").facts["reason"]
        assert world.serving() == "a"
        world.edit("a", position=0)
        assert "no write was lost" not in done(world, "switchover", accept_loss=True).summary

    def test_a_candidate_that_turns_unfit_has_not_caught_up(self, world):
        world.edit("a", position=30)
        world.before = lambda name, order: {"boot": "0", "unfit": "its disk fails"} if "goal" in order else None
        refused(world, "switchover", "b is behind a by 30")

    @pytest.mark.parametrize("candidate", "ac")
    def test_the_writes_of_an_unfinished_runs_candidate_count(self, world, candidate):
        on(world, "settle", {"silent": "the run was killed"})
        world.play("switchover", candidate="b")
        world.before = lambda name, order: None
        world.hosts["b"] = world.hosts["b"]._replace(position=40).booted()
        refused(world, "switchover", f"{candidate} is behind b by 40", candidate=candidate)

    def test_a_second_server_is_a_dispute(self, world):
        world.edit("c", serving=True, position=9)
        refused(world, "switchover", "A dispute", "quorate_target=c", candidate="b")

    def test_a_failed_promotion_calls_it_off(self, world):
        world.edit("b", broken=("promote",))
        assert "a is the master again" in world.play("switchover").facts["reason"]
        assert world.serving() == "a" == done(world, "check").facts["master"]

    def test_a_rerun_finishes_one_that_died(self, world):
        on(world, "promote", {"silent": "the run was killed"})
        world.play("switchover", candidate="c")
        world.before = lambda name, order: None
        done(world, "switchover", candidate="c")
        assert world.serving() == "c" == done(world, "check").facts["master"]


class TestInitAndRejoin:
    def test_a_serving_master_is_taken_over(self):
        world = World([Host("a"), Host("b", serving=True, broken=("promote", "stop")), Host("c")])
        assert done(world, "init").facts["master"] == "b"
        assert not done(world, "init").facts["changed"]

    def test_a_later_init_promotes_the_candidate_if_none_serves(self, world):
        world.edit("a", serving=False, position=4)
        refused(world, "init", "a does not serve")
        refused(world, "init", "c is behind a by 4", candidate="c")
        world.edit("c", position=4)
        world.silent.add("a")
        refused(world, "init", "a is silent", candidate="c")
        world.silent.clear()
        assert "Would promote c" in done(world, "init", candidate="c", check_mode=True).summary
        assert "nothing to do" not in done(world, "init", candidate="c").summary
        assert world.serving() == "c" == done(world, "check").facts["master"]
        assert not done(world, "init", candidate="c").facts["changed"]

    def test_refusals_of_the_first_init(self):
        world = World(map(Host, "abc"))
        refused(world, "init", "quorate_candidate")
        refused(world, "check", "master_init")
        world.edit("b", position=4)
        refused(world, "init", "a is behind b by 4", candidate="a")
        world.edit("a", serving=True)
        world.edit("b", serving=True)
        refused(world, "init", "a and b all serve")
        world.silent.add("c")
        refused(world, "init", "c is silent")

    def test_a_change_of_voters_needs_both_majorities(self, world):
        world.hosts.update(d=Host("d"), e=Host("e"))
        refused(world, "init", "not in the group", voters="bde")
        world.silent.update("bc")
        refused(world, "init", "No majority", voters="ade")
        world.silent.remove("b")
        done(world, "init", voters="ade")
        world.silent.update("ab")
        assert done(world, "failover", voters="ade").facts["master"] == "d"

    @pytest.mark.parametrize("name", "ac")
    @pytest.mark.parametrize("record", [None, DAMAGED])
    def test_a_lost_record_is_written_anew(self, world, name, record):
        world.edit(name, record=record)
        assert any(name in note for note in done(world, "check").facts["notes"])
        done(world, "rejoin", targets=(name,))
        assert done(world, "check").facts["verdict"]["votes"] == [{"master": "a", "count": 3}]

    def test_an_old_master_that_serves_again_is_stopped(self, bereft):
        done(bereft, "failover")
        refused(bereft, "rejoin", "a is silent", targets=("a",))
        bereft.silent.clear()
        bereft.edit("a", on=True, serving=True)
        refused(bereft, "check", "A dispute", "quorate_target=a")
        done(bereft, "rejoin", targets=("a",))
        assert bereft.serving() == "b" == bereft.hosts["a"].record.follows
        assert not done(bereft, "rejoin", targets=("a",)).facts["changed"]

    @pytest.mark.parametrize(("kind", "options"), [("init", {}), ("rejoin", {"targets": ("c",)}), ("switchover", {})])
    def test_check_mode_changes_nothing(self, world, kind, options):
        world.edit("c", record=None)
        before = dict(world.hosts)
        assert "Would" in done(world, kind, check_mode=True, **options).summary
        assert world.hosts == before


def test_check_prints_votes_positions_and_lag(world):
    world.edit("a", position=1500)
    world.edit("b", position=1500)
    rows = [line.split() for line in done(world, "check").summary.splitlines()]
    assert ["c", "a", "1", "follows", "a", "0", "1,500"] in rows
    world.edit("a", address=False)
    refused(world, "check", "is on nobody")


def advance(request, history):
    election = steps(Run(request))
    return [election.send(replies) for replies in (None, *history)][-1]


def test_the_same_replies_give_the_same_round():
    history = [{name: {"boot": "1", "record": None, "networks": ["192.0.2.0/24"]} for name in "ab"}]
    first = job("init", "ab", candidate="a")
    assert advance(first, []).title == "Asking the voters"
    assert advance(first, history) == advance(first, history)
    assert advance(first, history).title == "Enrolling a and b"
