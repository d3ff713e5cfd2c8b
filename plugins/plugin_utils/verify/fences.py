"""Each fence answers a status, from every place where a job would run it. Nothing is switched."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...module_utils.errors import Refusal
from ...module_utils.fence import MANUAL
from ..config.table import Fence
from ..engine import fencing
from ..engine.job import Job, side_by_side
from ..instances.cluster import Cluster
from ..instances.execute import guest_fence
from ..master.election.request import Member
from ..words import counted, listed
from .machines import Site
from .report import Report
from .trials import Trials

CONTROLLER = "localhost"


class Runner(NamedTuple):
    host: str
    is_voter: bool = False  # it runs the agent as the job's user, and not as the one who logs in

    def __str__(self) -> str:
        return "the controller" if self.host == CONTROLLER else self.host


@dataclass(frozen=True)
class Fences:
    declared: Mapping[str, Fence | None]  # of each host and voter
    hosts: Collection[str]
    voters: Mapping[str, Member]
    guests: Collection[str] = ()  # the voters that a failover can switch off on their host

    @property
    def candidates(self) -> list[str]:
        return [host for host, member in self.voters.items() if member.promotable and not member.witness]

    @property
    def switches(self) -> dict[str, Fence]:
        return {host: fence for host, fence in self.declared.items() if fence and fence["agent"] != MANUAL}

    def runners(self, trials: Trials) -> dict[str, set[Runner]]:
        """By victim. A failover runs the agent on its candidate, unless another `via` answers."""
        found: dict[str, set[Runner]] = defaultdict(set)
        peers = defaultdict(set)
        for pair in trials.pairs(self.candidates):
            peers[pair.peer].add(pair.host)
        for victim, fence in self.switches.items():
            via = fence["via"]
            if victim in self.hosts:
                found[victim].add(Runner(via or CONTROLLER))
            if victim in self.voters and via not in (None, victim):
                found[victim].add(Runner(via, via in self.voters))
            elif victim in self.voters:
                others = peers[victim] or sorted(set(self.candidates) - {victim})[:1]
                found[victim].update(Runner(host, True) for host in others)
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
    runners = fences.runners(trials)
    victims: dict[Runner, dict[str, Fence]] = defaultdict(dict)
    switches = fences.switches
    for victim, its in runners.items():
        for runner in its:
            victims[runner][victim] = {**switches[victim], "via": runner.host}
    jobs = {
        runner: fencing.read_power(its, trials.seconds, become=runner.is_voter)
        for runner, its in sorted(victims.items())
        if runner.host not in trials.report.silent
    }
    readings = yield from side_by_side(jobs)
    unasked = fencing.Reading(None, "it does not answer")
    by_victim = {
        victim: {runner: readings[runner][victim] if runner in readings else unasked for runner in sorted(its)}
        for victim, its in runners.items()
    }
    _judge(trials.report, fences, by_victim)


def _judge(report: Report, fences: Fences, readings: Mapping[str, Mapping[Runner, fencing.Reading]]) -> None:
    _check_declared(report, fences)
    unknown = {one["subject"] for one in report.findings if one["kind"] == "host_unknown"}
    for victim, its in readings.items():
        if faults := {runner: one.fault for runner, one in its.items() if one.fault}:
            places, fault = listed(set(map(str, faults))), next(iter(faults.values()))
            report.add("fence_failed", victim, f"The fence of {victim} gives no status from {places}: {fault}")
        if victim not in unknown and any(one.power == "off" for one in its.values()):
            report.add("fence_misdirected", victim, f"The fence of {victim} says off, but {victim} answers")
    tried = [victim for victim, its in readings.items() if its]
    if tried and not any(one["kind"].startswith("fence_") for one in report.findings):
        report.proved.append(f"Fences: each answers a status from where it would run ({counted(len(tried), 'fence')}).")


def _check_declared(report: Report, fences: Fences) -> None:
    alike = defaultdict(list)
    for host, fence in sorted(fences.declared.items()):
        if fence and fence["agent"] != MANUAL:
            alike[fence["agent"], fence["via"], frozenset(fence["options"].items())].append(host)
        elif host in fences.guests:
            report.notes.append(f"{host} is a guest with no agent of its own, so it would be fenced through its host.")
        elif host in fences.hosts or not fences.voters[host].witness:
            lack = f"The fence of {host} is manual" if fence else f"{host} has no quorate_fence"
            report.add("fence_missing", host, f"{lack}, so only a person can tell a job that it is off")
        else:
            report.notes.append(f"{host} has no fence. As a witness it needs one only for quorate_override_quorum.")
    for hosts in (hosts for hosts in alike.values() if len(hosts) > 1):
        for host in hosts:
            report.add("fence_misdirected", host, f"{host} has the very fence of {listed(set(hosts) - {host})}")


def check_runners(report: Report, runners: Mapping[str, set[Runner]], sites: Mapping[str, Site | None]) -> None:
    """`sites` are the runners'."""
    for victim, its in runners.items():
        for runner in its:
            if (site := sites.get(runner.host)) and site.host == victim and not runner.is_voter:
                place = str(runner) if str(runner) == str(site) else f"{runner}, which is {site}"
                report.add("fence_on_victim", victim, f"The fence of {victim} would run on {place}")
