"""The job `prepare`. It needs no ledger and takes no lease, as it touches no guest and only adds to a host."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ...module_utils import values
from ...module_utils.encoding import decoded, encoded
from ...module_utils.errors import InputError, Refusal
from ...module_utils.prepare.protocol import Outcome, Peer, Request, Step, Survey
from ...module_utils.providers.registry import provider_class
from ..config import checks, table
from ..config.variables import Variables
from ..engine.job import Call, Context, Hook, Job, Silence, ask
from ..engine.result import Result, refused
from ..instances.declared import read_host
from ..words import listed
from .declared import read_pools
from .report import JOB, Report
from .secrets import choose_uuids

_TASKS = Path(__file__).parents[3] / "roles" / JOB / "tasks"


def run(context: Context) -> Job[Result]:
    hosts = _Hosts(context)
    surveys = yield from hosts.look()
    try:
        hosts.refuse_or_plan(surveys)
    except Refusal as refusal:
        return refused(JOB, str(refusal))
    yield from hosts.install(surveys)
    started = yield from hosts.take("services", "Starting libvirt", hosts.sound)
    peers = {host: hosts.as_peer(host, surveys[host], outcome) for host, outcome in started.items()}
    trusting = yield from hosts.take("trust", "Exchanging SSH keys", peers, _to_trust(peers, hosts.targets))
    with_pools = [host for host in trusting if host in hosts.targets and hosts.requests[host]["pools"]]
    yield from hosts.take("pools", "Setting the pools up", with_pools)
    if not context.check:
        logins = _to_log_in({host: peers[host] for host in trusting if host not in hosts.silent}, hosts.targets)
        yield from hosts.take("login", "Trying root's logins", logins, logins)
    return hosts.report.result()


def _to_trust(peers: Mapping[str, Peer], targets: Collection[str]) -> dict[str, list[Peer]]:
    return {
        host: [peer for name, peer in peers.items() if name != host and (host in targets or name in targets)]
        for host in peers
    }


def _to_log_in(peers: Mapping[str, Peer], targets: Collection[str]) -> dict[str, list[Peer]]:
    """Along a ring, which tries each target's key and its sshd once."""
    names = list(peers)
    pairs = zip(names, names[1:] + names[:1], strict=True)
    return {host: [peers[other]] for host, other in pairs if host != other and (host in targets or other in targets)}


def _read_targets(variables: Variables, hosts: Sequence[str]) -> list[str]:
    if (provider := table.PROVIDER.read(variables)) != "libvirt":
        raise InputError(table.PROVIDER.name, f"prepare sets libvirt up, and {provider} needs none; leave this job out")
    targets = table.TARGET.read(variables)
    for name in targets:
        if name not in hosts:
            problem = f"{values.shown(name)} is not in the group {table.HOSTS_GROUP}"
            raise InputError(table.TARGET.name, f"{problem}; {values.suggestion(name, hosts)}")
    return sorted(targets or hosts)


def _read_request(variables: Variables, is_target: bool) -> Request:
    host = read_host(variables, provider_class("libvirt"))
    pools = read_pools(table.POOLS.read(variables), table.POOLS.path(variables), host.settings.get("pools", {}))
    return {
        "step": "look",
        "host": variables.host,
        "address": host.address,
        "settings": host.settings,
        "pools": pools if is_target else {},
        "is_target": is_target,
        "seconds": 0,
    }


class _Hosts:
    def __init__(self, context: Context) -> None:
        variables = {host: context.play.variables_of(host) for host in context.play.require(table.HOSTS_GROUP)}
        checks.check_names(variables, JOB, context.warn)
        checks.require_alike(variables, (table.TARGET, table.PROVIDER, table.OBSERVE_TIMEOUT, table.STEP_TIMEOUT))
        first = next(iter(variables.values()))
        self.targets = _read_targets(first, list(variables))
        self.requests = {host: _read_request(its, host in self.targets) for host, its in variables.items()}
        self.report = Report(self.targets, context.check)
        self.sound = list(variables)  # those that have passed every step so far
        self.silent: set[str] = set()
        self._check = context.check
        self._look_seconds, self._step_seconds = table.OBSERVE_TIMEOUT.read(first), table.STEP_TIMEOUT.read(first)

    def look(self) -> Job[dict[str, Survey]]:
        outcomes = yield from self.take("look", "Looking at the hosts", self.sound)
        for host, outcome in outcomes.items():
            if host not in self.targets and (refusals := outcome["survey"]["refusals"]):
                self._fail(host, refusals[0], "look")
        return {host: outcomes[host]["survey"] for host in self.sound}

    def refuse_or_plan(self, surveys: Mapping[str, Survey]) -> None:
        reasons: dict[str, list[str]] = {}
        for host, survey in surveys.items():
            for reason in survey["refusals"]:
                reasons.setdefault(reason, []).append(host)
        if reasons:
            raise Refusal(" | ".join(f"{listed(hosts)}: {reason}" for reason, hosts in reasons.items()))
        found = {host: survey["secret_uuids"] for host, survey in surveys.items()}
        choose_uuids({host: self.requests[host]["pools"] for host in surveys}, found)

    def install(self, surveys: Mapping[str, Survey]) -> Job[None]:
        """By tasks, so that the action plugin of dnf can choose its back end. No deadline may kill dpkg."""
        hooks = {
            host: Hook(host, str(_TASKS / f"{survey['package_manager']}.yml"), batch=survey["missing_packages"])
            for host, survey in surveys.items()
            if survey["missing_packages"]
        }
        replies = yield from ask("Installing packages", {} if self._check else hooks)
        for host, hook in hooks.items():
            reply = replies.get(host, {})
            if error := reply.reason if isinstance(reply, Silence) else reply.get("error"):
                self.report.may_have_changed.add(host)
                self._fail(host, f"the packages were not installed: {' '.join(str(error).split())[-600:]}", "services")
            else:
                self.report.changes[host].append(f"install {', '.join(hook.batch)}")

    def as_peer(self, host: str, survey: Survey, started: Outcome) -> Peer:
        request = self.requests[host]
        return {
            "name": host,
            "address": request["address"],
            "settings": request["settings"],
            "host_keys": survey["host_keys"],
            "root_key": started["root_key"],
        }

    def take(
        self, step: Step, title: str, hosts: Collection[str], peers: Mapping[str, list[Peer]] | None = None
    ) -> Job[dict[str, Outcome]]:
        """Returns the outcomes of the hosts on which the step succeeded."""
        only_reads = step in ("look", "login")
        seconds = self._look_seconds if only_reads else self._step_seconds
        calls = {}
        for host in hosts:
            request = {**self.requests[host], "step": step, "seconds": seconds, "peers": (peers or {}).get(host, [])}
            calls[host] = Call(
                host, "_prepare", {"request": encoded(request)}, deadline=seconds if only_reads else None
            )
        passed = {}
        for host, reply in (yield from ask(title, calls, self.sound)).items():
            outcome: Outcome
            if isinstance(reply, Silence):
                self.silent.add(host)
                outcome = {"error": f"no answer ({reply.reason})", "unfinished": True}
            else:
                outcome = (
                    {"error": str(reply.get("msg")), "unfinished": True}
                    if reply.get("failed")
                    else decoded(reply["outcome"])
                )
            self.report.changes[host] += outcome.get("changes", [])
            self.report.notes += [f"{host}: {note}" for note in outcome.get("notes", ())]
            if outcome.get("unfinished") and not only_reads:
                self.report.may_have_changed.add(host)
            if "error" in outcome:
                self._fail(host, outcome["error"], step)
            else:
                passed[host] = outcome
        return passed

    def _fail(self, host: str, fault: str, step: Step) -> None:
        self.sound = [other for other in self.sound if other != host]
        if host in self.targets or step != "look":
            self.report.faults[host].append(fault)
        else:
            self.report.notes.append(
                f"{host} has exchanged no keys with {listed(self.targets)}: {fault}. Run this again for it."
            )
