"""When an `off` through SBD counts. The disks are files and the clock is the test's; tests/stock runs the real SBD."""

import time

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils import sbd
from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError, Unavailable
from ansible_collections.quorate.cluster.plugins.module_utils.fence import power, validate
from support.fence_agent import Agent

METADATA = """[[ $action == metadata ]] && echo '<resource-agent name="fence_sbd"/>' && exit"""


class Bench:
    """Each sleep takes a second of its clock, and then does what `events` has for that second."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.now, self.events = folder, 0, {}
        self.began = time.monotonic()
        (folder / "reader").write_text('#!/bin/sh\nexec cat "$2.$3"\n')
        (folder / "reader").chmod(0o755)
        monkeypatch.setattr(sbd, "time", self)

    def monotonic(self):
        return self.began + self.now

    def sleep(self, _seconds):
        self.now += 1
        self.events.get(self.now, lambda: None)()

    def disk(self, name, message="clear", watchdog=5, msgwait=10):
        timeouts = {"watchdog": watchdog, "loop": 1, "msgwait": msgwait}
        header = "".join(f"{f'Timeout ({key})':19}: {value}\n" for key, value in timeouts.items())
        (self.folder / f"{name}.dump").write_text(f"UUID               : {name}\n{header}")
        (self.folder / f"{name}.list").write_text(f"0\th2\tclear\t\n1\th1\t{message}\th2\n")

    def options(self, disks="a", **more):
        devices = ", ".join(str(self.folder / name) for name in disks)
        return {"sbd_path": str(self.folder / "reader"), "devices": devices, "plug": "h1", **more}

    def agent(self, then=""):
        return Agent(self.folder / "agent", f"{METADATA}\n{then}")

    def wait(self, disks="a", is_being_sent=lambda: False):
        return sbd.Disks(self.options(disks), self.began + 60).await_stop(is_being_sent)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    return Bench(tmp_path, monkeypatch)


@pytest.mark.parametrize(("watchdog", "msgwait", "wait"), [(5, 10, 10), (5, 25, 25), (15, 10, 30), (2, 4, 7)])
@pytest.mark.parametrize("agent", ["echo 'Success: Already OFF'; exit", "echo 'timed out'; exit 1"])
def test_a_message_of_unknown_age_is_waited_for_in_full(bench, agent, watchdog, msgwait, wait):
    bench.disk("a", "off", watchdog, msgwait)
    found = power(bench.agent(agent).path, bench.options())
    assert (found["state"], found["sbd"], bench.now) == ("off", {"wait": wait, "slots": {"a": 1}}, wait)


def test_an_agent_that_says_off_is_not_believed_without_the_message(bench):
    bench.disk("a")
    with pytest.raises(QuorateError, match="did not stay in the host's SBD slot"):
        power(bench.agent().path, bench.options())


def test_the_wait_begins_when_most_disks_have_the_message(bench):
    for name in "abc":
        bench.disk(name)
    bench.events = {2: lambda: bench.disk("c", "off"), 7: lambda: bench.disk("a", "off")}
    assert bench.wait("abc", lambda: bench.now < 9) and bench.now == 17


@pytest.mark.parametrize("message", ["clear", "test"])
def test_a_message_that_is_gone_before_the_end_confirms_nothing(bench, message):
    bench.disk("a", "off")
    bench.events = {10: lambda: bench.disk("a", message)}
    assert not bench.wait()


def test_one_disk_of_three_may_be_lost_and_none_of_two(bench):
    bench.disk("a", "off")
    with pytest.raises(Unavailable, match=r"cannot read \S+/b here"):
        bench.wait("ab")
    bench.disk("c", "reset")
    assert bench.wait("abc")


@pytest.mark.parametrize(
    ("options", "timeout", "words"),
    [
        ({"plug": "H1"}, 120, r'no slot for "H1" \(\S+ has slots for h1, h2\)'),
        ({"plug": ""}, 120, "options.plug: is missing"),
        ({"devices": " "}, 120, "options.devices: is missing"),
        ({"sbd_path": "/absent/sbd"}, 120, "install the package sbd"),
        ({}, 15, "SBD takes 10 s to confirm.*write 20 or more"),
    ],
)
def test_what_could_not_confirm_is_refused_before_a_message_is_sent(bench, options, timeout, words):
    bench.disk("a")
    agent = bench.agent()
    for attempt in (validate, power):
        with pytest.raises(QuorateError, match=words):
            attempt(agent.path, bench.options(**options), timeout=timeout)
    assert set(agent.actions) == {"metadata"}


def test_it_does_not_clear_a_slot_and_call_that_on(bench):
    agent = bench.agent()
    with pytest.raises(QuorateError, match="cannot switch a host on"):
        power(agent.path, bench.options(), "on")
    assert agent.actions == ["metadata"]
