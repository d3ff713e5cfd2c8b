"""Never two masters and no lost commit, whatever two runs and the hosts do; until a clause is taken out."""

import gc

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.voter import guard, standing
from ansible_collections.quorate.cluster.plugins.module_utils.voter.record import Record
from ansible_collections.quorate.cluster.plugins.module_utils.voter.voter import Voter
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election import (
    election,
    last_seen,
    loss,
    machine,
    switchover,
)
from support import commit_schedules
from support.commit_schedules import CommitExplorer, LostCommit
from support.schedules import Explorer, TwoMasters

SCHEDULES = 100_000
COMMIT_SCHEDULES = {
    commit_schedules.synchronous: 2000,
    commit_schedules.asynchronous: 600,
    commit_schedules.lagging: 200,
}


@pytest.fixture(autouse=True)
def no_collection():
    """The collector would walk all remembered steps again and again."""
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def no_closing_rounds(monkeypatch):
    """They touch no record and no service, and would double the time. The search for a lost commit has them."""
    monkeypatch.setattr(machine, "_look_at_outcome", lambda run: iter(()))
    monkeypatch.setattr(last_seen, "leave", lambda run: iter(()))


def test_no_schedule_has_two_masters_and_a_rerun_always_finishes(no_closing_rounds):
    explorer = Explorer()
    for seed in range(SCHEDULES):
        explorer.explore(seed)
    for event in ("promotions", "fences", "boots", "deaths", "half done"):
        assert explorer.events[event] > SCHEDULES / 20, explorer.events


def an_outdated_order_is_obeyed(patch):
    obey = Record.obey
    patch(Record, "obey", lambda self, promise: self if promise.epoch < self.seen else obey(self, promise))


def a_voter_promises_any_epoch(patch):
    patch(Record, "promise", lambda self, promise: self if promise.epoch < self.seen else self.obey(promise))


def the_boot_is_not_compared(patch):
    act = Voter._act
    patch(Voter, "_act", lambda self, order: act(self, {**order, "boot": self.boot}))


def promised_candidates_are_not_stopped(patch):
    patch(
        election,
        "rivals",
        lambda run, standing, candidate: sorted({standing.master, *run.serving()} - {candidate, None}),
    )


def a_silent_master_is_not_fenced(patch):
    patch(election, "fence", lambda run, term, victims: iter(()))


def half_is_a_majority(patch):
    patch(standing.Standing, "is_majority", standing.Standing.is_half)


def the_guard_trusts_its_own_record(patch):
    patch(guard, "_judge", lambda host, standing: None)


def the_guard_ignores_promises(patch):
    judge = guard._judge

    def without_promises(host, heard):
        judge(host, standing.Standing({name: its._replace(promises=()) for name, its in heard.records.items()}))

    patch(guard, "_judge", without_promises)


@pytest.mark.parametrize(
    "take_out",
    [
        an_outdated_order_is_obeyed,
        a_voter_promises_any_epoch,
        the_boot_is_not_compared,
        promised_candidates_are_not_stopped,
        a_silent_master_is_not_fenced,
        half_is_a_majority,
        the_guard_trusts_its_own_record,
        the_guard_ignores_promises,
    ],
)
def test_two_masters_are_found_without_a_clause(take_out, monkeypatch, no_closing_rounds):
    take_out(monkeypatch.setattr)
    explorer = Explorer()
    with pytest.raises(TwoMasters):
        for seed in range(SCHEDULES):
            explorer.explore(seed, rerun=False)


def search_for_a_lost_commit(scenarios):
    explorer = CommitExplorer(scenarios())
    for seed in range(COMMIT_SCHEDULES[scenarios]):
        explorer.explore(seed, rerun=False)
    return explorer.events


@pytest.mark.parametrize("scenarios", COMMIT_SCHEDULES)
def test_no_schedule_loses_an_acknowledged_commit(scenarios):
    events = search_for_a_lost_commit(scenarios)
    for event in ("commits", "takeovers"):
        assert events[event] > COMMIT_SCHEDULES[scenarios] / 20, events


@pytest.mark.parametrize(
    ("scenarios", "module", "clause"),
    [
        (commit_schedules.synchronous, loss, "_only_elsewhere"),
        (commit_schedules.asynchronous, loss, "_never_streamed"),
        (commit_schedules.lagging, loss, "_too_far_behind"),
        (commit_schedules.lagging, switchover, "_catch_up"),
    ],
)
def test_a_lost_commit_is_found_without_a_clause(scenarios, module, clause, monkeypatch):
    nothing = (lambda *arguments: iter(())) if module is switchover else (lambda *arguments: None)
    monkeypatch.setattr(module, clause, nothing)
    with pytest.raises(LostCommit):
        search_for_a_lost_commit(scenarios)
