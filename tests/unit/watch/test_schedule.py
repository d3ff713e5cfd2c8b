"""When heal is started, on a clock that the test turns."""

import random
from itertools import pairwise

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.watch.probe import Target
from ansible_collections.quorate.cluster.plugins.module_utils.watch.schedule import MOST_RUNS, Schedule

HOSTS = [Target(f"h{number}", f"192.0.2.{number}", 22) for number in range(100)]
HOUR = 3600


def starts(changes_at, seconds=HOUR, run_takes=lambda: 3):
    """Each wake by its second. A full set of runs loses its youngest, as in the watcher."""
    schedule, runs, wakes = Schedule(60), {}, {}
    for now in range(seconds):
        runs = {start: end for start, end in runs.items() if end > now}
        schedule.note(changes_at(now))
        if wake := schedule.due(now, list(runs)):
            if len(runs) == MOST_RUNS:
                del runs[max(runs)]
            runs[now], wakes[now] = now + run_takes(), wake
    return wakes


def at(script):
    return lambda now: script.get(now, {})


def flapping(now):
    return {HOSTS[0]: "open" if now % 2 else "silent"}


def test_a_quiet_cluster_is_healed_at_the_start_and_once_a_minute():
    assert {now: wake.reason for now, wake in starts(at({}), 130).items()} == {0: "start", 60: "timer", 120: "timer"}


def test_each_change_of_a_reboot_wakes_at_once_and_a_second_look_follows():
    script = {10: "closed", 14: "silent", 40: "closed", 44: "open"}
    wakes = starts(at({now: {HOSTS[0]: state} for now, state in script.items()}), 125)
    assert list(wakes) == [0, *script, 59, 119]


def test_a_change_does_not_wait_for_a_run_until_there_are_too_many():
    script = {now: {HOSTS[now]: "silent"} for now in (5, 6, 7)}
    wakes = starts(at(script), 100, run_takes=lambda: HOUR)
    assert list(wakes) == [0, 5, 6, 36] and wakes[36].changes == script[7]


def test_runs_that_hang_do_not_stop_the_timer():
    assert list(starts(at({}), run_takes=lambda: 10 * HOUR)) == list(range(0, HOUR, 120))


def test_slow_runs_do_not_pile_up():
    assert list(starts(at({}), 300, run_takes=lambda: 90)) == [0, 90, 180, 270]


def test_a_flapping_link_starts_few_runs_and_holds_up_no_other_host():
    assert len(starts(flapping)) < 4 * 60
    for death in range(20, 200):
        wakes = starts(lambda now, death=death: flapping(now) | ({HOSTS[1]: "silent"} if now == death else {}), 200)
        assert HOSTS[1] in wakes[death].changes


@pytest.mark.parametrize("seed", range(20))
def test_no_change_is_dropped_and_no_weather_starts_a_storm(seed):
    chance = random.Random(seed)
    rate, hosts = chance.choice((0.01, 0.2, 1)), HOSTS[: chance.choice((1, 3, 100))]
    script = {
        now: {chance.choice(hosts): chance.choice(("open", "silent"))} for now in range(HOUR) if chance.random() < rate
    }
    wakes = starts(at(script), HOUR + 200, run_takes=lambda: chance.choice((2, 20, 200, HOUR)))
    for now, change in script.items():
        following = min(later for later in wakes if later >= now)
        assert following - now <= 60 and change.keys() <= wakes[following].changes.keys()
    assert max(later - earlier for earlier, later in pairwise(wakes)) <= 120
    assert len(wakes) <= 8 + (HOUR + 200) / 10
