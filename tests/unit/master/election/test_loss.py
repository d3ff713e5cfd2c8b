"""The policy on loss, commits that cannot complete, and standbys that are not to be chosen."""

import json

import pytest

from support.world import World, done, on, refused

MIB = 1 << 20


def bereft(synchronous, servers="abc", silent="a", **master):
    """A check has seen the master, a, at position 0 with all standbys. Now it is silent."""
    world = World.founded(servers, "vw", synchronous=synchronous)
    world.tell("a", **{"standbys": list(servers[1:]), **master})
    world.play("check")
    world.silent.update(silent)
    return world


def foreseen_and_refused(world, kind, *words, **options):
    for check_mode in (True, False):
        refused(world, kind, *words, check_mode=check_mode, **options)


def write_and_check(world, position):
    world.silent.remove("a")
    world.edit("a", position=position)
    world.play("check")
    world.silent.add("a")


class TestSilentStandbys:
    @pytest.mark.parametrize("setting", ["*", "ANY 1 (*)", "b, c", "FIRST 1 (c, b)", '1 ("B")', "any 1(a,b,c)"])
    def test_one_that_may_alone_have_acknowledged_is_waited_for(self, setting):
        world = bereft(setting, silent="ab")
        foreseen_and_refused(world, "failover", "b is silent", setting, "Bring a or b back", "quorate_accept_loss")
        assert "Writes may be lost" in done(world, "failover", accept_loss=True).summary

    @pytest.mark.parametrize("setting", ["c", "ANY 2 (*)", "2 (b, c)", "FIRST 1 (a, c)"])
    def test_one_that_cannot_have_is_not(self, setting):
        assert "No acknowledged commit is missing" in done(bereft(setting, silent="ab"), "failover").summary

    def test_the_masters_own_setting_counts(self):
        world = World.founded("abc", "vw", synchronous="")
        world.edit("a", synchronous="b")
        world.play("check")
        world.silent.update("ab")
        refused(world, "failover", "synchronous_standby_names = 'b'")

    def test_the_candidates_stands_in_where_no_job_left_one_and_proves_nothing(self):
        world = bereft("ANY 1 (*)", silent="ab")
        for name in world.hosts:
            world.edit(name, last_seen=None)
        refused(world, "failover", "b is silent")
        world.silent.remove("b")
        assert "Writes may be lost" in done(world, "failover").summary

    def test_one_that_answers_without_a_position_is_no_better(self):
        world = bereft("ANY 1 (*)")
        world.edit("b", broken=("look",))
        refused(world, "failover", "the position of b cannot be read (look is broken)")

    def test_one_that_falls_silent_while_the_master_is_fenced_may_have_acknowledged_more(self):
        world = bereft("ANY 1 (*)")
        world.before = lambda name, order: world.silent.add("c") if order["op"] == "fence" else None
        assert "c is silent" in world.play("failover").facts["reason"] and not world.serving()

    @pytest.mark.parametrize(
        ("setting", "standbys"), [("*", ["b", "c", "barman"]), ("*", ["b", "b", "c"]), ("a, b, barman", ["b", "c"])]
    )
    def test_a_standby_that_is_no_voter_counts(self, setting, standbys):
        refused(bereft(setting, standbys=standbys), "failover", "is no voter")

    def test_one_unknown_name_may_be_the_masters_own_and_so_only_voids_the_proof(self):
        assert "Writes may be lost" in done(bereft("ANY 1 (first, b, c)"), "failover").summary

    def test_a_master_whose_last_position_is_read_needs_no_other_proof(self):
        world = bereft("ANY 1 (*)", silent="b")
        world.edit("a", serving=False)
        world.edit("c", streamed=False, boot=1)
        assert "may be lost" not in done(world, "failover").summary and world.serving() == "c"


class TestLagAndStream:
    def test_lag_beyond_max_lag(self):
        world = bereft("", servers="ab")
        write_and_check(world, MIB + 1)
        foreseen_and_refused(world, "failover", "b is behind a by 1,048,577", "0 s ago", "max_lag is 1,048,576")
        world.members["b"] = {"max_lag": MIB + 1}
        for check_mode in (True, False):
            summary = done(world, "failover", check_mode=check_mode).summary
            assert "Writes may be lost" in summary and "last transaction that b replayed is of noon" in summary

    def test_a_candidate_that_has_not_streamed_since_it_started(self):
        world = bereft("", servers="ab")
        world.edit("b", streamed=False)
        done(world, "failover", check_mode=True)  # the check saw it stream in this very start
        world.hosts["b"] = world.hosts["b"].booted()
        foreseen_and_refused(world, "failover", "b has not streamed since it started")

    @pytest.mark.parametrize(
        ("master", "is_proof"),
        [({}, True), ({"level": "remote_apply"}, True), ({"waived": True}, False)]
        + [({"level": level}, False) for level in ("off", "local", "remote_write")],
    )
    def test_synchronous_replication_stands_for_both(self, master, is_proof):
        world = bereft("ANY 1 (*)", servers="ab", **master)
        write_and_check(world, 9 * MIB)
        world.hosts["b"] = world.hosts["b"].booted()
        assert world.play("failover").facts["complete"] == is_proof

    def test_but_not_for_commits_from_before_it_was_set(self):
        world = bereft("", servers="ab")
        world.edit("a", synchronous="b")
        write_and_check(world, 9 * MIB)
        refused(world, "failover", "max_lag")


class TestAMasterThatHasLessThanItHad:
    """Its log is damaged, or its disk was restored. What is left of it says nothing of what it acknowledged."""

    def damaged(self, synchronous, seen_at, silent=""):
        world = bereft(synchronous)
        write_and_check(world, seen_at)
        world.silent = set(silent)
        world.edit("a", serving=False, position=0)
        return world

    @pytest.mark.parametrize("candidate", [None, "a", "c"])
    def test_the_standby_that_acknowledged_is_waited_for(self, candidate):
        foreseen_and_refused(self.damaged("ANY 1 (*)", 9, "b"), "failover", "b is silent", candidate=candidate)

    @pytest.mark.parametrize("candidate", "ab")
    def test_max_lag_holds(self, candidate):
        foreseen_and_refused(self.damaged("", MIB + 1), "failover", "max_lag", candidate=candidate)
        summary = done(self.damaged("", MIB), "failover", candidate=candidate).summary
        assert "Writes may be lost: a has less than it had" in summary

    def test_a_position_that_can_no_longer_be_read_after_the_stop_may_have_moved(self):
        world = bereft("ANY 1 (*)", silent="b")
        world.edit("a", serving=False)
        world.before = lambda name, order: world.edit("a", broken=("look",)) if order["op"] == "stop" else None
        assert "b is silent" in world.play("failover").facts["reason"] and not world.serving()


@pytest.mark.parametrize("kind", ["failover", "switchover"])
def test_a_run_that_ends_the_work_of_another_does_not_vouch_for_it(kind):
    world = bereft("", servers="ab")
    world.edit("a", position=5)
    on(world, "settle", {"silent": "the controller has died"})
    world.play("failover")
    world.before = lambda name, order: None
    world.silent.clear()
    world.hosts["a"] = world.hosts["a"].booted()
    summary = done(world, kind).summary
    assert "cannot tell whether writes of a were lost" in summary and "no write was lost" not in summary


class TestWhatIsLeftWithTheVoters:
    def left(self, world):
        seen = [json.loads(host.last_seen) for host in world.hosts.values()]
        return {(its["master"], its["position"][1]) for its in seen}

    @pytest.mark.parametrize(
        ("kind", "options", "master"),
        [
            *((kind, {}, "a") for kind in ("check", "init", "failover")),
            ("rejoin", {"targets": ("c",)}, "a"),
            ("switchover", {}, "b"),
            ("failover", {"candidate": "b"}, "a"),  # which is refused
        ],
    )
    def test_every_job_leaves_the_position_unless_it_only_foretells(self, kind, options, master):
        world = World.founded()
        for name in world.hosts:
            world.edit(name, position=7)
        world.play(kind, check_mode=True, **options)
        assert self.left(world) == {("a", 0)}
        assert world.play(kind, **options).facts["changed"] == (kind == "switchover")
        assert self.left(world) == {(master, 7)}

    def test_a_slow_run_cannot_put_an_earlier_master_back(self):
        world = World.founded()
        earlier = json.loads(world.hosts["c"].last_seen)
        done(world, "switchover")
        world.deliver("c", {"op": "remember", "seen": earlier})
        assert self.left(world) == {("b", 0)}


class TestCannotLook:
    @pytest.mark.parametrize(("broken", "words"), [(("look",), "takes connections"), (("look", "serving"), "may be")])
    @pytest.mark.parametrize("kind", ["check", "failover", "switchover", "init"])
    def test_the_master_is_left_alone(self, kind, broken, words):
        world = World.founded()
        world.edit("a", broken=broken)
        foreseen_and_refused(world, kind, words, "left alone: look is broken", "quorate_confirm=a")
        assert "Stopped a" in done(world, "failover", confirmed=("a",)).summary and world.serving() == "b"

    def test_one_that_is_seen_not_to_serve_is_replaced(self):
        world = World.founded()
        world.edit("a", broken=("look",), serving=False)
        done(world, "failover")
        assert world.serving() == "b"


class TestCommits:
    def test_a_failover_says_when_they_will_not_complete(self):
        world = bereft("ANY 1 (*)", servers="ab")
        assert "Commits on b would not complete" in done(world, "failover", check_mode=True).summary
        for report in (done(world, "failover"), done(world, "failover")):
            assert "Commits on b do not complete" in report.summary
            assert report.facts["findings"][0]["kind"] == "commits_blocked"

    @pytest.mark.parametrize(("setting", "words"), [("ANY 3 (*)", "and has 2"), ("b", "application_name a, c")])
    def test_a_switchover_is_refused_if_they_would_not(self, setting, words):
        world = World.founded(synchronous="")
        world.edit("b", synchronous=setting)
        foreseen_and_refused(world, "switchover", "would not complete", words, candidate="b")

    @pytest.mark.parametrize("name", "ac")
    def test_or_if_a_follower_could_not_log_in(self, name):
        world = World.founded(synchronous="")
        world.edit(name, broken=("login",))
        foreseen_and_refused(world, "switchover", f"{name} could not follow b", "login is broken", candidate="b")

    def test_the_name_counts_that_a_follower_has_once_it_is_repointed(self):
        world = World.founded("ab", "w", synchronous="a, b")
        world.tell("a", next_name="east")
        foreseen_and_refused(world, "switchover", "would not complete", "application_name east")

    @pytest.mark.parametrize("kind", ["switchover", "failover"])
    def test_a_change_of_master_says_that_replication_ceases_to_be_synchronous(self, kind):
        world = World.founded(synchronous="")
        world.edit("a", synchronous="*")
        world.play("check")
        world.silent.update("a" if kind == "failover" else "")
        for check_mode in (True, False):
            assert "b has no synchronous_standby_names" in done(world, kind, check_mode=check_mode).summary

    @pytest.mark.parametrize(
        ("master", "completes"),
        [
            ({"standbys": ["b", "c"]}, True),
            ({"standbys": ["b", "other"]}, False),
            ({"standbys": [], "level": "local"}, True),
            ({"standbys": ["b", "c"], "stalled": True}, False),
            ({"standbys": ["b", "c"], "level": "remote_apply"}, False),
        ],
    )
    def test_a_check_fails_when_none_can(self, master, completes):
        world = World.founded(synchronous="ANY 2 (b, c)")
        world.tell("a", **master)
        world.tell("c", delay="1h")
        report = world.play("check")
        assert report.facts["complete"] == completes == ("no commit can complete" not in report.summary)

    @pytest.mark.parametrize("heard", [[], ["b"], None])
    @pytest.mark.parametrize("doubt", ["silent", "quiet", None])
    def test_a_standby_in_doubt_counts_only_if_the_master_hears_from_it(self, doubt, heard):
        world = World.founded("ab", "w", synchronous="b")
        world.tell("a", standbys=["b"], quiet=doubt == "quiet", heard=heard)
        world.silent.update("b" if doubt == "silent" else "")
        assert world.play("check").facts["complete"] == (not doubt or heard != [])

    def test_the_next_on_a_list_does_not_stand_in_for_one_that_still_counts_as_connected(self):
        world = World.founded(synchronous="b, c")
        world.tell("a", standbys=["b", "c"], awaited=["b"], heard=[])
        done(world, "check")
        world.silent.add("b")
        refused(world, "check", "connected, but does not answer")


class TestLimits:
    """PostgreSQL's manual has you raise max_connections on the standbys first."""

    def raised_on(self, names):
        world = World.founded(synchronous="")
        for name in world.hosts:
            world.tell(name, limits={"max_connections": 150 if name in names else 100})
        return world

    @pytest.mark.parametrize(
        ("raised", "words"),
        [("bc", "a needs max_connections = 150 (it has 100) in its settings"), ("ab", "c needs max_connections")],
    )
    def test_a_switchover_leaves_no_follower_unable_to_replay(self, raised, words):
        foreseen_and_refused(self.raised_on(raised), "switchover", words, candidate="b")

    @pytest.mark.parametrize("raised", ["abc", "ac", ""])
    def test_but_a_follower_may_have_more_than_the_candidate(self, raised):
        assert "replay" not in done(self.raised_on(raised), "switchover", candidate="b").summary

    def test_a_failover_goes_ahead_and_names_it(self):
        world = self.raised_on("b")
        world.silent.add("a")
        for check_mode in (True, False):
            summary = done(world, "failover", candidate="b", check_mode=check_mode).summary
            assert "c needs max_connections = 150 (it has 100) and a restart" in summary

    def test_a_standby_that_has_too_little_is_neither_resumed_nor_promoted(self):
        world = self.raised_on("ac")
        world.tell("b", needed_limits={"max_connections": 150}, paused=True)
        words = "b cannot replay its log until it is restarted with max_connections = 150"
        (finding,) = done(world, "check").facts["findings"]
        assert finding["kind"] == "voter_degraded" and words in finding["message"]
        world.silent.add("a")
        foreseen_and_refused(world, "failover", words, candidate="b")


class TestFindings:
    @pytest.fixture
    def world(self):
        world = World.founded("abcdefg", synchronous="")
        for name in "acdef":
            world.edit(name, position=2 * MIB)
        world.tell("a", inactive_slots=[{"name": "old", "kept": 4096}])
        world.edit("c", record=world.hosts["c"].record._replace(follows=None))
        world.tell("d", paused=True)
        world.silent.add("e")
        world.edit("f", broken=("look",))
        world.tell("g", delay="1h")
        return world

    def test_each_kind(self, world):
        report = done(world, "check")
        assert [(one["kind"], one["subject"]) for one in report.facts["findings"]] == [
            ("voter_unknown", "e"),
            ("voter_degraded", "f"),
            ("stream_broken", "c"),
            ("replication_lag", "b"),
            ("replay_paused", "d"),
            ("slot_inactive", "a"),
        ]
        assert all(one["message"] in report.summary and one["mend"] for one in report.facts["findings"])
        assert "On g, replay is delayed by 1h" in report.summary

    def test_only_the_named_kinds_fail_a_check(self, world):
        done(world, "check", fatal_findings=("commits_blocked",))
        refused(world, "check", "counts slot_inactive", fatal_findings=("commits_blocked", "slot_inactive"))

    def test_a_standby_that_was_only_looked_at_earlier_does_not_lag(self):
        world = World.founded("ba")
        world.edit("b", position=2 * MIB)
        world.before = lambda name, order: world.edit("a", position=2 * MIB) if name == "b" else None
        world.hosts = dict(sorted(world.hosts.items()))
        assert done(world, "check").facts["findings"] == []


class TestWhoIsChosen:
    @pytest.mark.parametrize("kind", ["switchover", "failover"])
    @pytest.mark.parametrize("how", ["unpromotable", "delayed", "paused"])
    def test_another_is_preferred(self, kind, how):
        world = World.founded(synchronous="")
        world.members["b"] = {"priority": 9, "promotable": how != "unpromotable"}
        world.tell("b", delay="1h" if how == "delayed" else None, paused=how == "paused")
        world.edit("a", serving=kind == "switchover")
        named = world.play(kind, candidate="b", check_mode=True)
        assert named.facts["complete"] == (how != "unpromotable") == ("promotable" not in named.summary)
        done(world, kind)
        assert world.serving() == "c" == world.hosts["b"].record.follows

    @pytest.mark.parametrize("kind", ["switchover", "failover"])
    def test_one_with_a_recovery_target_is_not_even_if_named(self, kind):
        world = World.founded(synchronous="")
        world.tell("b", target="recovery_target_time")
        world.edit("a", serving=kind == "switchover")
        foreseen_and_refused(world, kind, "after its recovery_target_time", candidate="b")
        done(world, kind)
        assert world.serving() == "c"

    def test_the_writes_of_one_that_is_never_chosen_still_count(self):
        world = bereft("ANY 1 (*)")
        world.members["b"] = {"promotable": False}
        world.edit("b", position=5)
        refused(world, "failover", "c is behind b by 5", "promotable")


class TestASwitchoverEndsWithAMaster:
    def test_when_the_candidate_falls_silent_before_its_promotion(self):
        world = World.founded()

        def before(name, order):
            if order["op"] == "stop":
                world.edit("a", position=1)
                world.silent.add("b")

        world.before = before
        assert "a is the master again" in world.play("switchover", candidate="b").facts["reason"]
        assert world.serving() == "a" == done(world, "check").facts["master"]

    def test_when_a_promotion_that_failed_has_put_the_candidate_ahead(self):
        world = World.founded()

        def before(name, order):
            if order["op"] == "promote" and not world.hosts["b"].position:
                world.edit("b", position=1)
                return {"failed": "timed out"}
            return None

        world.before = before
        assert "second try" in world.play("switchover", candidate="b").facts["reason"]
        assert world.serving() == "b" == world.hosts["a"].record.follows

    def test_when_the_stop_fails(self):
        world = World.founded()
        on(world, "stop", {"failed": "it hangs"}, "a")
        report = world.play("switchover")
        assert world.serving() == "a" and "Nothing was changed" not in report.summary

    def test_or_says_that_it_has_none(self):
        world = World.founded()
        world.before = lambda name, order: world.edit("b", serving=False) if order["op"] == "settle" else None
        assert "b was the master, but has ceased to serve" in world.play("switchover").facts["reason"]
