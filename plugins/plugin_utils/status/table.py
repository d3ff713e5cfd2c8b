"""The status as text for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from ..fleet.model import Fleet
from ..master.election.verdict import Verdict
from ..words import counted, listed
from .details import Observed, real_state
from .figures import HOST_STATES, Load, loads_of
from .findings import Finding, by_kind, kind_of
from .shapes import Refused

WIDTH = 120
MOST_HOSTS = 100
MOST_LINES = 20

_HEADINGS = ("HOST", "STATE", "RACK", "MEMORY", "VCPUS", "DISK")


def status_text(
    fleet: Fleet,
    findings: Sequence[Finding],
    masters: Mapping[str, Verdict],
    unplaced: Sequence[Refused],
    observed: Mapping[str, Observed],
) -> str:
    """The findings come last, where the eye is when the run ends."""
    refused = [f"{entry['instance']}: {entry['reason']}" for entry in unplaced]
    parts = [
        list(_hosts(loads_of(fleet), findings, observed)),
        list(_outlook(observed)),
        [_master(name, verdict) for name, verdict in masters.items()],
        ["Last refused", *_listed(refused)] if refused else [],
        list(_findings(findings)),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _hosts(loads: list[Load], findings: Sequence[Finding], observed: Mapping[str, Observed]) -> Iterator[str]:
    """Of a large fleet, the hosts that need a look come first."""
    named = {finding["subject"] for finding in findings if kind_of(finding["kind"]).about == "host"}
    degraded = {finding["subject"] for finding in findings if finding["kind"] == "host_degraded"}
    if len(loads) > MOST_HOSTS:
        loads = sorted(loads, key=lambda load: load.host.state == "up" and load.host.name not in named)
    further = any(load.further for load in loads[:MOST_HOSTS])
    rows = [(_HEADINGS + ("RESOURCES",) * further, "INSTANCES")]
    rows += [
        (_cells(load, degraded) + (_further(load),) * further, _names(load, observed)) for load in loads[:MOST_HOSTS]
    ]
    widths = [max(map(len, column)) + 2 for column in zip(*(cells for cells, __ in rows), strict=True)]
    for cells, names in rows:
        start = "".join(map(str.ljust, cells, widths))
        for line in textwrap.wrap(names, max(WIDTH - len(start), 40), break_long_words=False, break_on_hyphens=False):
            yield start + line
            start = " " * len(start)
    if loads[MOST_HOSTS:]:
        yield f"... and {counted(len(loads) - MOST_HOSTS, 'more host')}; quorate_report shows them all"


def _cells(load: Load, degraded: set[str]) -> tuple[str, ...]:
    host, uses = load.host, load.uses
    figures = (str(uses[resource]) for resource in ("memory_mb", "vcpus", "disk_gb"))
    return host.name, "degraded" if host.name in degraded else host.state, host.domain("rack") or "-", *figures


def _further(load: Load) -> str:
    return ", ".join(f"{use} {name}" for name, use in load.further.items()) or "-"


def _names(load: Load, observed: Mapping[str, Observed]) -> str:
    """The host's own state speaks for the instances of one that was not seen."""
    states = ((one.name, real_state(load, one, observed)) for one in load.instances)
    return (
        ", ".join(name if state in ("running", *HOST_STATES) else f"{name}({state})" for name, state in states) or "-"
    )


def _outlook(observed: Mapping[str, Observed]) -> Iterator[str]:
    if meant := [name for name, one in observed.items() if one.outlives_host is not None]:
        would_not = [name for name in meant if not observed[name].outlives_host]
        verdict = f"{listed(would_not)} would not" if would_not else "all would"
        yield f"Meant to outlive their host: {counted(len(meant), 'instance')}, of which {verdict}."


def _master(name: str, verdict: Verdict) -> str:
    voters = {"silent": verdict["silent"], "dissenting": verdict["dissenting"]}
    others = [f"{kind}: {', '.join(names)}" for kind, names in voters.items() if names]
    outcome = "; ".join([verdict["outcome"].replace("_", " "), *others])
    return f"Master of {name}: {verdict['master'] or 'none'} ({outcome})"


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    yield f"{counted(len(findings), 'finding')}:" if findings else "No findings."
    for name, some in by_kind(findings).items():
        kind = kind_of(name)
        yield f"{kind.title} ({name})"
        yield from _listed([finding["message"] for finding in some])
        yield f"  Fix: {kind.fix}"


def _listed(lines: list[str]) -> Iterator[str]:
    yield from (f"  - {line}" for line in lines[:MOST_LINES])
    if lines[MOST_LINES:]:
        yield f"  ... and {len(lines) - MOST_LINES:,} more; quorate_report shows them all"
