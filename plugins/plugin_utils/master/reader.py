"""From the inventory and a run's variables to one request for each named master."""

from __future__ import annotations

import uuid
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.voter.installation import digest
from ...module_utils.voter.protocol import Settings
from ..config import checks, hooks, table
from ..config.fences import Fence
from ..config.variable import Variable
from ..config.variables import Variables
from ..engine.fencing import ways_of
from .archive import guard_settings, pack
from .distances import round_trips
from .election.request import Kind, MasterRequest, Member
from .settings import Voter, read_masters, read_max_lags, read_voter

_UNITS = {"postgresql": "bytes"}
_READ_FOR_EVERY_KIND = (table.ACCEPT_LOSS, table.OVERRIDE_QUORUM, table.CONFIRM_FENCED, table.CONFIRM)


class Master(NamedTuple):
    request: MasterRequest
    settings: dict[str, Settings]  # by host; they go with each order
    hooks: dict[str, str]  # the task files, by the hook's name


def read_requests(
    kind: Kind, hosts: Mapping[str, Variables], check_mode: bool, every: bool = False, inventory: Collection[str] = ()
) -> list[Master]:
    """With `every`, what the run says of masters or a candidate is meant for another job."""
    checks.check_alike(hosts, f"master_{kind}")
    checks.require_alike(hosts, _READ_FOR_EVERY_KIND)
    variables = next(iter(hosts.values()))
    voters = {host: read_voter(own) for host, own in hosts.items()}
    if all(voter.witness for voter in voters.values()):
        raise InputError("quorate_voter", "every voter is a witness, so none can serve; unset witness on one")
    declared = {host: read_masters(own) for host, own in hosts.items()}
    _check_masters(declared)
    max_lags = {host: read_max_lags(own) for host, own in hosts.items()}
    members = {host: _member(voter) for host, voter in voters.items()}
    if kind in ("init", "failover"):
        members = {host: _with_fence(member, hosts[host], inventory) for host, member in members.items()}
    promotes = kind in ("init", "switchover", "failover")
    candidate = _read_candidate(variables, voters) if promotes and not every else None
    targets = _read_targets(variables, voters) if kind == "rejoin" else ()
    rtt_ms = round_trips(variables, list(voters)) if kind in ("switchover", "failover") else {}
    files = hooks.read_hooks(variables, hooks.OF_MASTERS) if promotes else {}
    masters = []
    names = list(declared[variables.host])
    for name in names if every else _select(kind, variables, names):
        settings = {host: guard_settings(declared[host][name], voters) for host in hosts}
        first = settings[variables.host]
        request = MasterRequest(
            kind=kind,
            run=uuid.uuid4().hex,
            cluster=first["cluster"],
            name=name,
            members={
                host: replace(its, guard=digest(pack(settings[host])), max_lag=max_lags[host][name])
                for host, its in members.items()
            },
            address=first["address"],
            candidate=candidate,
            targets=targets,
            accept_loss=table.ACCEPT_LOSS.read(variables),
            override_quorum=table.OVERRIDE_QUORUM.read(variables),
            confirmed_fenced=tuple(table.CONFIRM_FENCED.read(variables)),
            confirmed=tuple(table.CONFIRM.read(variables)),
            observe_timeout=table.OBSERVE_TIMEOUT.read(variables),
            check_mode=check_mode,
            unit=_UNITS.get(first["service"], ""),
            rtt_ms=rtt_ms,
        )
        masters.append(Master(request, settings, files))
    return masters


def _check_masters(declared: Mapping[str, Mapping[str, Settings]]) -> None:
    """Paths and commands may differ from host to host; what the master is may not."""
    shapes = {
        host: {name: (master["service"], master["address"]) for name, master in masters.items()}
        for host, masters in declared.items()
    }
    first = next(iter(shapes))
    for host, shape in shapes.items():
        if not shape:
            raise InputError("quorate_master", f"is not set for {host}; set it for the group {table.VOTERS_GROUP}")
        if shape != shapes[first]:
            raise InputError(
                "quorate_master", f"a name, service or address differs between {first} and {host}; set them once"
            )


def _select(kind: Kind, variables: Variables, names: list[str]) -> list[str]:
    chosen = table.MASTER_NAME.read(variables)
    for name in chosen:
        if name not in names:
            raise InputError("quorate_master_name", f"no master is named {name}; {values.suggestion(name, names)}")
    if not chosen and len(names) > 1 and kind == "switchover":
        raise InputError("quorate_master_name", f"is not set; name those to move, of {', '.join(names)}")
    return chosen or names


def _read_candidate(variables: Variables, voters: Mapping[str, Voter]) -> str | None:
    named = _read_hosts(variables, table.CANDIDATE, voters)
    if len(named) > 1:
        raise InputError("quorate_candidate", f"names {', '.join(named)}; name one")
    return named[0] if named else None


def _read_targets(variables: Variables, voters: Mapping[str, Voter]) -> tuple[str, ...]:
    if not (named := _read_hosts(variables, table.TARGET, voters)):
        raise InputError("quorate_target", "is not set; name the voters that should rejoin")
    return named


def _read_hosts(variables: Variables, variable: Variable[list[str]], voters: Mapping[str, Voter]) -> tuple[str, ...]:
    named = variable.read(variables)
    for host in named:
        if host not in voters:
            problem = f"{values.shown(host)} is not in {table.VOTERS_GROUP}"
            raise InputError(variable.name, f"{problem}; {values.suggestion(host, voters)}")
    return tuple(named)


def read_fence(variables: Variables) -> Fence:
    if (fence := table.FENCE.read(variables)) is None:
        raise InputError(table.FENCE.path(variables), "is not set")
    return fence


def _member(voter: Voter) -> Member:
    ports = (voter.ssh_port,) if voter.ssh_port else ()
    return Member(voter.address, voter.priority, voter.witness, voter.promotable, ports=ports)


def _with_fence(member: Member, variables: Variables, inventory: Collection[str]) -> Member:
    """A fault in one host's fence must not block a failover that does not need it."""
    try:
        fence = read_fence(variables)
    except InputError as error:
        return replace(member, fence=(), no_fence=str(error))
    if not fence:
        return replace(member, fence=(), no_fence="its fence agent is manual")
    return replace(member, fence=ways_of(variables.host, fence, inventory))
