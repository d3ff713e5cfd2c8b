"""Proves by trial what otherwise shows only in an emergency. It takes no lease, and leaves nothing behind.

The trials run side by side, so their number of rounds does not depend on the cluster.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from ...module_utils.errors import InputError, QuorateError
from ..config import checks, table
from ..config.variables import Variables
from ..engine.batching import one_call_per_host
from ..engine.job import Context, Job, side_by_side
from ..engine.result import Result
from ..instances import discovery
from ..instances.cluster import Cluster
from ..instances.observe import findings
from ..instances.runner import run_job
from ..master import job as master_job
from ..master.reader import Master
from ..master.settings import declared_names
from . import boot, fences, guards, ledger, machines, migration, pools
from .fences import Fences, Runner
from .machines import Locator
from .report import JOB
from .trials import Trials

_FROM_STATUS = ("host_unknown", "host_degraded", "pool_unavailable")


def run(context: Context) -> Job[Result]:
    play = context.play
    groups = {group: play.require(group) for group in table.GROUPS_OF_A_CLUSTER if play.members(group)}
    variables = {host: play.variables_of(host) for host in sorted(set().union(*groups.values()))}
    hosts = groups.get(table.HOSTS_GROUP, [])
    masters = _read_masters(context, {host: variables[host] for host in groups.get(table.VOTERS_GROUP, ())})
    if not (hosts or masters):
        lack = f"the group {table.HOSTS_GROUP} is missing or empty, and no voter has quorate_master"
        raise InputError("inventory", f"{lack}; put your hosts in it, and check -i")
    if outside := {host: its for host, its in variables.items() if host not in hosts}:
        checks.check_names(outside, JOB, context.warn)
    declared = _read_fences(variables, hosts, masters, set(play.members("all")))
    first = variables[(hosts or list(variables))[0]]
    trials = Trials(table.OBSERVE_TIMEOUT.read(first), table.PROBE_PEERS.read(first, table.VERIFY_PEERS))
    if not masters and table.VOTERS_GROUP in groups:
        trials.report.notes.append("No voter has quorate_master, so no guard was tried.")
    if hosts:
        ending = yield from run_job(context, partial(_with_hosts, trials, declared, masters), acts=False)
        trials.report.problems += ending.problems
    else:
        yield from _try_all(trials, declared, masters, [])
    return trials.report.result(context.check)


def _read_masters(context: Context, voters: Mapping[str, Variables]) -> list[Master]:
    return master_job.read(context, "check", every=True) if any(map(declared_names, voters.values())) else []


def _read_fences(
    variables: Mapping[str, Variables], hosts: list[str], masters: list[Master], inventory: set[str]
) -> Fences:
    voters = masters[0].request.members if masters else {}
    declared = {host: table.FENCE.read(variables[host]) for host in {*hosts, *voters}}
    return Fences(declared, set(hosts), voters, inventory)


def _with_hosts(trials: Trials, declared: Fences, masters: list[Master], cluster: Cluster) -> Job[None]:
    report, trials.hosts = trials.report, cluster.hosts
    yield from _discover(trials, cluster)
    report.findings += [one for one in findings.of_hosts(cluster) if one["kind"] in _FROM_STATUS]
    report.silent |= {one["subject"] for one in report.findings} & cluster.silent.keys()
    for host, reason in cluster.silent.items():  # one that was fenced is no finding of status
        report.add_silent(host, reason, host in cluster.degraded)
    boot.check_autostart(report, cluster)
    declared = fences.with_guests(report, declared, cluster)
    jobs = [_locate(trials, cluster, declared.runners(trials))]
    if cluster.declared.provider_name == "libvirt":
        jobs += [subject.verify(trials, cluster) for subject in (migration, pools, boot)]
    else:
        report.notes.append(f"The {cluster.declared.provider_name} provider has no migration, pools or boot to try.")
    yield from _try_all(trials, declared, masters, jobs)


def _discover(trials: Trials, cluster: Cluster) -> Job[None]:
    """A ledger that no job could use is one finding among others."""
    try:
        yield from discovery.discover(cluster, needs_a_host=False)
    except QuorateError as error:
        cluster.identity = None
        yield from discovery.look(cluster, needs_a_host=False)  # raises again what is not the ledger's fault
        yield from discovery.record_hosts(cluster)
        cluster.is_discovered = False
        trials.report.add("ledger_unusable", "ledger", str(error))


def _locate(trials: Trials, cluster: Cluster, runners: Mapping[str, set[Runner]]) -> Job[None]:
    """The machines that a rescue needs: the ledger's, and those that run fence agents."""
    holders, locator = ledger.holders(trials, cluster), Locator(cluster)
    names = {runner.host for victim in cluster.hosts for runner in runners.get(victim, ()) if not runner.becomes}
    vias = {name: machines.by_login(cluster, name, trials.seconds) for name in names}
    yield from locator.survey(trials, [*holders.members, *holders.endpoints, *vias.values()])
    ledger.judge(trials.report, locator, holders)
    fences.check_runners(trials.report, runners, {name: locator.site_of(machine) for name, machine in vias.items()})


def _try_all(trials: Trials, declared: Fences, masters: list[Master], jobs: list[Job[None]]) -> Job[None]:
    """Fences come last: they may take long, and no sample or listener should wait for them."""
    jobs = [*jobs, *(guards.verify(trials, master) for master in masters)]
    yield from one_call_per_host(side_by_side(dict(enumerate(jobs))))
    yield from fences.verify(trials, declared)
