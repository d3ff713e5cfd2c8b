"""From the inventory and a run's variables to one job for each named master."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.fence import MANUAL, check_fence
from ...module_utils.voter.installation import digest
from ..compat.play import check_alike
from ..config.variables import Variables
from .archive import guard_settings, pack
from .distances import round_trips
from .election.job import Job, Member
from .settings import GROUP, Voter, read_cluster, read_masters, read_voter

_FLAGS = ("accept_loss", "override_quorum")
_RUN_WIDE = ("cluster", "master_name", "candidate", "target", "confirm", "confirm_fenced", *_FLAGS)
_UNITS = {"postgresql": "bytes"}


def read_jobs(kind: str, hosts: Mapping[str, Variables], check_mode: bool) -> tuple[list[Job], dict[str, Any]]:
    """The jobs, and by master and host the settings to send with each order."""
    check_alike(hosts, [f"quorate_{name}" for name in _RUN_WIDE])
    variables = next(iter(hosts.values()))
    voters = {host: read_voter(own) for host, own in hosts.items()}
    if all(voter.witness for voter in voters.values()):
        raise InputError("quorate_voter", "every voter is a witness, so none can serve; unset witness on one")
    declared = {host: read_masters(own) for host, own in hosts.items()}
    _check_masters(declared)
    fences = {host: _read_fence(own) if kind in ("init", "failover") else {} for host, own in hosts.items()}
    common: dict[str, Any] = {
        **{name: values.flag(variables.get(f"quorate_{name}", False), f"quorate_{name}") for name in _FLAGS},
        "candidate": _read_candidate(variables, voters) if kind in ("init", "switchover", "failover") else None,
        "targets": _read_targets(variables, voters) if kind == "rejoin" else (),
        "confirmed": tuple(values.names(variables.get("quorate_confirm"), "quorate_confirm")),
        "confirmed_fenced": tuple(values.names(variables.get("quorate_confirm_fenced"), "quorate_confirm_fenced")),
        "rtt_ms": round_trips(variables, list(voters)) if kind in ("switchover", "failover") else {},
    }
    jobs, settings = [], {}
    for name in _select(kind, variables, list(declared[variables.host])):
        own = settings[name] = {host: guard_settings(declared[host][name], voters) for host in hosts}
        members = {host: _member(voters[host], own[host], fences[host]) for host in hosts}
        master = own[variables.host]
        identity = (kind, uuid.uuid4().hex, read_cluster(variables), name, members, master["address"])
        jobs.append(Job(*identity, check_mode=check_mode, unit=_UNITS.get(master["service"], ""), **common))
    return jobs, settings


def _check_masters(declared: Mapping[str, dict[str, dict[str, Any]]]) -> None:
    """Paths and commands may differ from host to host; what the master is may not."""
    shapes = {
        host: {name: (master["service"], master["address"]) for name, master in masters.items()}
        for host, masters in declared.items()
    }
    first = next(iter(shapes))
    for host, shape in shapes.items():
        if not shape:
            raise InputError("quorate_master", f"is not set for {host}; set it for the group {GROUP}")
        if shape != shapes[first]:
            raise InputError(
                "quorate_master", f"a name, service or address differs between {first} and {host}; set them once"
            )


def _select(kind: str, variables: Variables, names: list[str]) -> list[str]:
    chosen = values.names(variables.get("quorate_master_name"), "quorate_master_name")
    for name in chosen:
        if name not in names:
            raise InputError("quorate_master_name", f"no master is named {name}; {values.suggestion(name, names)}")
    if not chosen and len(names) > 1 and kind == "switchover":
        raise InputError("quorate_master_name", f"is not set; name those to move, of {', '.join(names)}")
    return chosen or names


def _read_candidate(variables: Variables, voters: Mapping[str, Voter]) -> str | None:
    named = _read_hosts(variables, "quorate_candidate", voters)
    if len(named) > 1:
        raise InputError("quorate_candidate", f"names {', '.join(named)}; name one")
    return named[0] if named else None


def _read_targets(variables: Variables, voters: Mapping[str, Voter]) -> tuple[str, ...]:
    if not (named := _read_hosts(variables, "quorate_target", voters)):
        raise InputError("quorate_target", "is not set; name the voters that should rejoin")
    return named


def _read_hosts(variables: Variables, place: str, voters: Mapping[str, Voter]) -> tuple[str, ...]:
    named = values.names(variables.structure(place), place)
    for host in named:
        if host not in voters:
            raise InputError(place, f"{values.shown(host)} is not in {GROUP}; {values.suggestion(host, voters)}")
    return tuple(named)


def read_fence(variables: Variables) -> dict[str, Any]:
    place = f"quorate_fence of {variables.host}"
    if (given := variables.structure("quorate_fence")) is None:
        raise InputError(place, "is not set")
    return check_fence(given, place)


def _read_fence(variables: Variables) -> dict[str, Any]:
    """A fault in one host's fence must not block a failover that does not need it."""
    try:
        fence = read_fence(variables)
    except InputError as error:
        return {"no_fence": str(error)}
    return {"no_fence": "its fence agent is manual"} if fence["agent"] == MANUAL else {"fence_via": fence["via"]}


def _member(voter: Voter, settings: dict[str, Any], fence: dict[str, Any]) -> Member:
    ports = (voter.ssh_port,) if voter.ssh_port else ()
    return Member(voter.address, voter.priority, voter.witness, ports, guard=digest(pack(settings)), **fence)
