"""Each entry of each fence answers a status, from every place where a job would run it. Nothing is switched."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ...module_utils import sbd
from ...module_utils.errors import Refusal
from ...module_utils.trials.protocol import SbdDaemon
from ..config.fences import Entry, Fence
from ..engine import fencing
from ..engine.attempts import CONTROLLER, MOST_PEERS, Way, peers_of
from ..engine.job import Job
from ..instances.cluster import Cluster
from ..instances.execute import guest_fence
from ..master.election.request import Member
from ..words import counted, listed
from .machines import Site
from .report import Report
from .trials import Task, Trials


class Subject(NamedTuple):
    """One entry of one fence."""

    victim: str
    entry: int
    way: Way

    def __str__(self) -> str:
        which = f" ({self.way})" if self.way.number else ""
        return f"The fence of {self.victim}{which}"


class Runner(NamedTuple):
    subject: Subject
    host: str
    becomes: bool = False  # a voter or a peer runs the agent as the job's user, and not as the one who logs in

    def __str__(self) -> str:
        return "the controller" if self.host == CONTROLLER else self.host


@dataclass(frozen=True)
class Fences:
    declared: Mapping[str, Fence | None]  # of each host and voter
    hosts: Collection[str]
    voters: Mapping[str, Member]
    inventory: Collection[str]
    guests: Collection[str] = ()  # the voters that a failover can switch off on their host

    @property
    def candidates(self) -> list[str]:
        return [host for host, member in self.voters.items() if member.promotable and not member.witness]

    @cached_property
    def entries(self) -> dict[Subject, Entry]:
        return {
            Subject(victim, index, way): fence[index]
            for victim, fence in sorted(self.declared.items())
            if fence
            for index, way in enumerate(fencing.ways_of(victim, fence, self.inventory))
        }

    def runners(self, trials: Trials) -> dict[str, set[Runner]]:
        """By victim. A failover runs the agent on its candidate, unless another `via` answers."""
        found: dict[str, set[Runner]] = defaultdict(set)
        candidates = defaultdict(set)
        for pair in trials.pairs(self.candidates):
            candidates[pair.peer].add(pair.host)
        answering = set(self.hosts) - trials.report.silent
        for subject in self.entries:
            victim, via = subject.victim, subject.way.via
            if victim in self.hosts and subject.way.on_peer:
                found[victim].update(Runner(subject, host, True) for host in peers_of(victim, answering)[:MOST_PEERS])
            elif victim in self.hosts:
                found[victim].add(Runner(subject, via or CONTROLLER))
            if victim in self.voters and via and via != victim:
                found[victim].add(Runner(subject, via, via in self.voters))
            elif victim in self.voters:
                others = candidates[victim] or sorted(set(self.candidates) - {victim})[:1]
                found[victim].update(Runner(subject, host, True) for host in others)
        return found


def with_guests(report: Report, fences: Fences, cluster: Cluster) -> Fences:
    guests = []
    for voter in sorted(fences.voters.keys() - fences.hosts):
        try:
            guests += [voter] * bool(guest_fence.instance_of(cluster, voter))
        except Refusal as refusal:
            report.notes.append(f"{voter} could not be fenced through a host: {refusal}.")
    return replace(fences, guests=guests)


def verify(trials: Trials, fences: Fences) -> Job[None]:
    """After the other trials, which have shown who answers. A silent runner is not waited for again."""
    report = trials.report
    runners = [runner for its in fences.runners(trials).values() for runner in its]
    runners.sort(key=lambda runner: (runner.subject[:2], runner.host, runner.becomes))
    asked = {
        runner: (fences.entries[runner.subject], runner.host, None if runner.becomes else runner.subject.victim)
        for runner in runners
        if runner.host not in report.silent
    }
    answers = yield from fencing.read_power(asked, trials.seconds)
    readings: dict[Subject, dict[Runner, fencing.Answer]] = {subject: {} for subject in fences.entries}
    for runner in runners:
        readings[runner.subject][runner] = answers.get(runner, fencing.Answer("it does not answer"))
    _check_declared(report, fences)
    _judge(report, fences, readings)
    yield from _check_sbd(trials, fences, readings)
    tried = {runner.subject.victim for runner in runners}
    if tried and not any(one["kind"].startswith("fence_") for one in report.findings):
        report.proved.append(f"Fences: each answers a status from where it would run ({counted(len(tried), 'fence')}).")


def _judge(report: Report, fences: Fences, readings: Mapping[Subject, Mapping[Runner, fencing.Answer]]) -> None:
    unknown = {one["subject"] for one in report.findings if one["kind"] == "host_unknown"}
    for subject, its in readings.items():
        victim = subject.victim
        if faults := {runner: one.fault for runner, one in its.items() if one.fault}:
            places, fault = listed(set(map(str, faults))), next(iter(faults.values()))
            report.add("fence_failed", victim, f"{subject} gives no status from {places}: {fault}")
        if subject.way.on_peer and victim in fences.hosts and not its:
            report.add("fence_failed", victim, f"{subject} is to run on a peer, and no other host answers")
        if victim not in unknown and any(one.power == "off" for one in its.values()):
            report.add("fence_misdirected", victim, f"{subject} says off, but {victim} answers")


def _check_sbd(
    trials: Trials, fences: Fences, readings: Mapping[Subject, Mapping[Runner, fencing.Answer]]
) -> Job[None]:
    """SBD confirms by the clock, so it would confirm just as well for a host on which nothing reads the message."""
    report = trials.report
    seen = [(subject, one.sbd) for subject, its in readings.items() for one in its.values() if one.sbd]
    tasks = {subject.victim: Task(subject.victim, "sbd") for subject, _facts in seen}
    outcomes = yield from trials.ask("Looking for SBD's daemon", tasks)
    for subject, facts in seen:
        victim = subject.victim
        if fault := sbd.lack_of_time(facts, fences.entries[subject].timeout):
            report.add("fence_failed", victim, f"{subject} could never confirm: {fault}")
        if "fault" in outcomes.get(victim, {}):
            report.add("unproven", victim, f"SBD's daemon on {victim} cannot be looked at: {outcomes[victim]['fault']}")
        elif victim in outcomes:
            for lack in _lacks(outcomes[victim]["sbd"], facts):
                report.add("fence_unwatched", victim, f"{subject} would confirm while {victim} runs on: {lack}")
    if tasks:
        report.notes.append(f"SBD rests on time: no trial shows that the watchdog of {listed(tasks)} resets it.")


def _lacks(daemon: SbdDaemon, facts: sbd.Facts) -> Iterator[str]:
    if not daemon["slots"]:
        yield "no sbd watches a disk there"
        return
    if daemon["slots"] != facts["slots"]:
        watched, written = (
            listed(f"slot {slot} of disk {uuid}" for uuid, slot in its["slots"].items()) for its in (daemon, facts)
        )
        yield f"its sbd watches {watched}, and the agent would write to {written}"
    if not daemon["has_watchdog"]:
        yield "its sbd holds no watchdog open"
    if daemon["follows_pacemaker"]:
        yield "its sbd outlives the loss of its disks for as long as Pacemaker has a quorum"


def _check_declared(report: Report, fences: Fences) -> None:
    for host, fence in sorted(fences.declared.items()):
        if fence:
            continue
        if host in fences.guests:
            report.notes.append(f"{host} is a guest with no agent of its own, so it would be fenced through its host.")
        elif host in fences.hosts or not fences.voters[host].witness:
            lack = f"{host} has no quorate_fence" if fence is None else f"The fence of {host} is manual"
            report.add("fence_missing", host, f"{lack}, so only a person can tell a job that it is off")
        else:
            report.notes.append(f"{host} has no fence. As a witness it needs one only for quorate_override_quorum.")
    alike = defaultdict(list)
    for subject, entry in fences.entries.items():
        alike[entry.agent, entry.via, frozenset(entry.options.items())].append(subject)
        if subject.way.via == fencing.PEER:
            report.notes.append("The inventory has a host named peer, so `via: peer` names that host and no other.")
    for subjects in alike.values():
        hosts = {subject.victim for subject in subjects}
        for victim, _entry, way in subjects if len(hosts) > 1 else ():
            which = f", in entry {way.number}," if way.number else ""
            report.add("fence_misdirected", victim, f"{victim} has{which} the very fence of {listed(hosts - {victim})}")


def check_runners(report: Report, runners: Mapping[str, set[Runner]], sites: Mapping[str, Site | None]) -> None:
    """`sites` are the runners'."""
    for victim, its in runners.items():
        for runner in its:
            if (site := sites.get(runner.host)) and site.host == victim and not runner.becomes:
                place = str(runner) if str(runner) == str(site) else f"{runner}, which is {site}"
                report.add("fence_on_victim", victim, f"{runner.subject} would run on {place}")
