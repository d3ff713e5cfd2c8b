"""What a run has proved and found, and its result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..engine.result import Result
from ..status import findings as of_status
from ..status.findings import Finding, Kind, ShownFinding, finding
from ..words import counted, listed

JOB = "verify"
MOST_LINES = 20

# Gravest first. The kinds that `status` has too, such as a silent host, come before these.
KINDS = {
    "ledger_unusable": Kind("No ledger", "ledger", "Do as the message says; until then no job can rescue a guest."),
    "ledger_at_risk": Kind(
        "Hosts that the ledger would die with",
        "host",
        "Move the ledger off the hosts and their guests with quorate.cluster.ledger_copy, or give etcd three members"
        " on different machines and list them all in quorate_ledger.",
    ),
    "fence_missing": Kind(
        "No fence",
        "host",
        "Set quorate_fence to an agent that switches the power. A voter that is a guest needs none once adopted.",
    ),
    "fence_failed": Kind(
        "Fences that give no status",
        "host",
        "Install the agent where it runs and let that machine reach the device; correct the options; or set via.",
    ),
    "fence_misdirected": Kind(
        "Fences for another machine", "host", "Correct the address or the outlet in the host's quorate_fence."
    ),
    "fence_unwatched": Kind(
        "Hosts that SBD would not stop",
        "host",
        "Run sbd on the host with a watchdog and SBD_PACEMAKER=no, on the disks and the slot that quorate_fence names.",
    ),
    "fence_on_victim": Kind(
        "Fences that would die with their host", "host", "Set via in the host's quorate_fence to another machine."
    ),
    "libvirt_guests_starts": Kind(
        "Hosts where libvirt-guests would start second copies",
        "host",
        "Set ON_BOOT=ignore in that file, or disable the service libvirt-guests.",
    ),
    "autostart_on": Kind(
        "Guests that would start twice", "instance", "Run quorate.cluster.adopt; it switches their autostart off."
    ),
    "guard_broken": Kind(
        "Guards that would not run",
        "host",
        "Run quorate.cluster.master_init. If the file guard is there and cannot start, remove it first.",
    ),
    "guard_unheard": Kind(
        "Guards that cannot ask their peers",
        "host",
        "Let root log in to the other voters with a key of its own, or set quorate_voter.ask; then run"
        " quorate.cluster.master_init.",
    ),
    "pool_not_shared": Kind(
        "Pools that are not shared",
        "host",
        "Give the pool the same export, devices or Ceph pool, at the same path, on every host.",
    ),
    "pool_denied": Kind(
        "Pools that QEMU cannot use",
        "host",
        "Mount the pool for writing, give QEMU's user one uid on all hosts, and let it enter and write the folder.",
    ),
    "migration_failed": Kind(
        "Hosts that a guest could not move between",
        "host",
        "Let root log in to the other hosts with a key of its own and their host keys known, or correct"
        " quorate_libvirt.migration_uri.",
    ),
    "migration_port_closed": Kind(
        "Closed migration ports",
        "host",
        "Open libvirt's migration ports, 49152 to 49215, between the hosts, or correct quorate_libvirt.migration_uri.",
    ),
    "host_uuid_shared": Kind(
        "Hosts with one UUID", "host", "Give each its own host_uuid in libvirt's configuration, and restart libvirt."
    ),
    "left_behind": Kind("Left behind", "host", "Fix the cause, and run quorate.cluster.verify again; it removes them."),
    "unproven": Kind("Not proved", "host", "Do as the message says, and run quorate.cluster.verify again."),
}


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    proved: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # what cut the trials short
    silent: set[str] = field(default_factory=set)  # hosts that are reported, and are asked no more

    def add(self, kind: str, subject: str, message: str) -> None:
        if (found := finding(kind, subject, message)) not in self.findings:
            self.findings.append(found)

    def has(self, kind: str) -> bool:
        return any(one["kind"] == kind for one in self.findings)

    def add_silent(self, host: str, reason: str, degraded: bool = False) -> None:
        if host not in self.silent:
            self.silent.add(host)
            kind, state = ("host_degraded", "is degraded") if degraded else ("host_unknown", "does not answer")
            self.add(kind, host, f"Host {host} {state} ({reason}), so it was not tried in full")

    def result(self, check: bool) -> Result:
        by_kind = self._by_kind()
        shown: list[ShownFinding] = [{**one, "mend": _kind(kind).fix} for kind, some in by_kind.items() for one in some]
        count = counted(len(shown), "finding")
        problems = [*self.problems, *([f"{count} ({listed(by_kind)})"] if shown else [])]
        outcome = "not finished" if self.problems else count if shown else "no findings"
        notes = list(dict.fromkeys(self.notes))
        sections = {
            "Failed": self.problems,
            "Findings": [line for kind, some in by_kind.items() for line in _lines(kind, some)],
            "Proved": sorted(self.proved),
            "Notes": notes,
        }
        body = [
            line for title, some in sections.items() if some for line in (f"{title}:", *(f"  {one}" for one in some))
        ]
        summary = [f"{JOB}{' --check' * check}: {outcome}", *body]
        return Result(
            JOB, not problems, False, summary, " | ".join(problems) or None, notes, problems, {"findings": shown}
        )

    def _by_kind(self) -> dict[str, list[Finding]]:
        found = of_status.by_kind(self.findings)
        return {kind: found[kind] for kind in (*(kind for kind in found if kind not in KINDS), *KINDS) if kind in found}


def _kind(name: str) -> Kind:
    return KINDS.get(name) or of_status.kind_of(name)


def _lines(name: str, findings: list[Finding]) -> Iterator[str]:
    yield f"{_kind(name).title} ({name})"
    yield from (f"  - {one['message']}" for one in findings[:MOST_LINES])
    if more := len(findings[MOST_LINES:]):
        yield f"  ... and {more:,} more; the result's findings has them all"
    yield f"  Fix: {_kind(name).fix}"
