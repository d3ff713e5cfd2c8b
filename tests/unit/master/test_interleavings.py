"""Never two masters, whatever two runs and the hosts do; and two as soon as a clause is taken out."""

import gc

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.voter import guard, standing
from ansible_collections.quorate.cluster.plugins.module_utils.voter.record import Record
from ansible_collections.quorate.cluster.plugins.module_utils.voter.voter import Voter
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.election import election
from support.schedules import Explorer, TwoMasters

SCHEDULES = 100_000


@pytest.fixture(autouse=True)
def no_collection():
    """The collector would walk all remembered steps again and again."""
    gc.disable()
    yield
    gc.enable()


def test_no_schedule_has_two_masters_and_a_rerun_always_finishes():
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
def test_two_masters_are_found_without_a_clause(take_out, monkeypatch):
    take_out(monkeypatch.setattr)
    explorer = Explorer()
    with pytest.raises(TwoMasters):
        for seed in range(SCHEDULES):
            explorer.explore(seed, rerun=False)
