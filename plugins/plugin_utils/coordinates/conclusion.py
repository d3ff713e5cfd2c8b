"""What the job `coordinates` makes of its probes: what to store, and what to tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from ..fleet.coordinate_entries import Entry
from ..words import abridged, counted
from .fit import fit
from .quality import FitError, alike, error_on, held_out_error
from .records import Stored
from .samples import Links, Sample, by_node, links_of
from .updates import Update, replacing

FINDINGS_SHOWN = 50

_CHECK_PROBE = "check the network, and the address and port in quorate_probe"


@dataclass
class Probes:
    samples: list[Sample] = field(default_factory=list)
    failures: dict[tuple[str, str], str] = field(default_factory=dict)  # why, by source and target
    silent: dict[str, str] = field(default_factory=dict)  # why, by host


class Finding(TypedDict):
    kind: str
    subject: str
    message: str


class Facts(TypedDict):
    """The job's own keys in its result."""

    hosts: int
    fitted: int
    error: FitError | None
    held_out_error: FitError | None
    unreachable: list[list[str]]
    findings: list[Finding]


@dataclass(frozen=True)
class Conclusion:
    updates: list[Update]
    facts: Facts
    failure: str | None

    def notes(self) -> list[str]:
        return [finding["message"] for finding in self.facts["findings"]]

    def summary(self) -> list[str]:
        facts, findings = self.facts, self.facts["findings"]
        lines = [f"{facts['fitted']} of {facts['hosts']} hosts have a coordinate."]
        if facts["error"]:
            lines.append(_error_line("measured", facts["error"]))
            held_out = facts["held_out_error"]
            lines.append(_error_line("held-out", held_out) if held_out else "Too few pairs to hold one out.")
        lines += [f"  {finding['message']}" for finding in findings[:FINDINGS_SHOWN]]
        if len(findings) > FINDINGS_SHOWN:
            lines.append(f"  The artifact holds {len(findings) - FINDINGS_SHOWN} more findings.")
        return lines


def conclude(zones: Mapping[str, str | None], probes: Probes, stored: Mapping[str, Stored]) -> Conclusion:
    """`zones` has every host of the run. Other nodes keep their segments to themselves, being of another fit."""
    links = links_of(probes.samples)
    others = sorted(node for node, record in stored.items() if node not in zones and record.segments)
    entries = fit(links, {segment for node in others for segment in stored[node].segments})
    earlier = [entry for host in zones if host in stored for entry in stored[host].segments.values()]
    if alike(earlier, entries, links):
        entries = earlier
    findings = [*_host_findings(zones, probes, links, entries), *_link_findings(probes, links, entries)]
    if others:
        message = f"No distance to {abridged(others)}: the ledger holds their coordinates, but this run lacks the hosts"
        findings.append(("not_measured", others[0], f"{message}; if they are retired, run quorate.cluster.forget."))
    facts: Facts = {
        "hosts": len(zones),
        "fitted": len(entries),
        "error": error_on(entries, links.rtts),
        "held_out_error": held_out_error(links),
        "unreachable": [list(pair) for pair in links.unreachable],
        "findings": [Finding(kind=kind, subject=subject, message=message) for kind, subject, message in findings],
    }
    if len(zones) > 1 and not probes.samples:
        return Conclusion([], facts, "No host answered, so nothing was measured or stored; bring the hosts back.")
    failure = f"No host reached another; {_CHECK_PROBE}." if len(zones) > 1 and not entries else None
    return Conclusion(replacing(zones, entries, stored, zones), facts, failure)


def _host_findings(
    hosts: Iterable[str], probes: Probes, links: Links, entries: Sequence[Entry]
) -> Iterator[tuple[str, str, str]]:
    fitted = {entry.node for entry in entries}
    cut_off = by_node(links.unreachable)
    causes = {target: cause for (__, target), cause in sorted(probes.failures.items(), reverse=True)}
    for host in sorted(hosts):
        if host in probes.silent:
            yield "host_unknown", host, f"{host} did not answer ({probes.silent[host]}), so it probed no peer."
        if host in cut_off and host not in fitted:
            cause = f" ({causes[host]})" if host in causes else ""
            message = f"{host} gets no coordinate: it and {abridged(cut_off[host])} could not reach each other{cause}"
            yield "isolated", host, f"{message}; {_CHECK_PROBE}."


def _link_findings(probes: Probes, links: Links, entries: Sequence[Entry]) -> Iterator[tuple[str, str, str]]:
    fitted = {entry.node for entry in entries}
    for a, b in links.unreachable:
        if a in fitted and b in fitted:
            cause = probes.failures.get((a, b)) or probes.failures.get((b, a))
            yield "unreachable", f"{a},{b}", f"{a} and {b} could not reach each other ({cause}), and have no distance."
    for (source, target), cause in sorted(probes.failures.items()):
        if Sample(source, target, None).pair in links.rtts:
            yield "one_way", f"{source},{target}", f"{target} reached {source}, but not the reverse ({cause})."
    for island in links.islands()[1:]:
        yield "island", island[0], f"{abridged(island)} reached only each other, and have no distance to the rest."


def _error_line(kind: str, error: FitError) -> str:
    pairs = counted(error["pairs"], f"{kind} pair")
    return f"Relative error on {pairs}: {error['median']:.3f} at the median, {error['p90']:.3f} at p90."
