"""The kinds of findings, gravest first, each with its title and its fix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..master.election import findings as of_replication
from ..master.election.verdict import Verdict
from ..planning.answers import Finding
from .figures import natural


class ShownFinding(Finding):
    mend: str  # the fix; the key is public


class Kind(NamedTuple):
    title: str
    about: str  # what the subject is: host, group, instance or master
    fix: str


KINDS = {
    "running_twice": Kind(
        "Running twice",
        "instance",
        "Stop the wrong copy by hand now (virsh destroy), as both may write to one disk; then undefine it there.",
    ),
    "master_not_agreed": Kind(
        "No agreed master",
        "master",
        "Run quorate.cluster.master_check for details; if the master is lost, quorate.cluster.master_failover.",
    ),
    "master_unchecked": Kind(
        "Masters that could not be checked", "master", "Do as the message says; quorate.cluster.master_check says more."
    ),
    **{name: Kind(*kind) for name, kind in of_replication.KINDS.items()},
    "heal_needs_person": Kind(
        "Left to a person by heal", "", "Do as the message says; the next quorate.cluster.heal clears this."
    ),
    "watcher_silent": Kind(
        "Silent watcher",
        "",
        "See why no watcher or schedule runs heal. If none is meant to, set quorate_heal.max_silence to 0.",
    ),
    "record_damaged": Kind(
        "Damaged records", "instance", "Run quorate.cluster.adopt; it writes the record anew from the hosts."
    ),
    "host_unknown": Kind(
        "Silent hosts",
        "host",
        "Bring the host back. If it is dead, run quorate.cluster.evacuate on it; if retired, quorate.cluster.forget.",
    ),
    "host_degraded": Kind(
        "Degraded hosts",
        "host",
        "Repair the cause; its guests may be well. If they are not, run quorate.cluster.evacuate on it, and name it in"
        " quorate_confirm too.",
    ),
    "pool_unavailable": Kind(
        "Hosts without their pool",
        "host",
        "Mount or start the pool on that host. If the host serves the folder, name it in its quorate_libvirt.pools.",
    ),
    "instance_missing": Kind(
        "Missing instances", "instance", "Define it again by hand, or drop it with quorate.cluster.forget."
    ),
    "step_open": Kind(
        "Unsettled steps", "instance", "Once its hosts answer, any job settles it, such as quorate.cluster.start."
    ),
    "io_error": Kind(
        "Paused by an I/O error", "instance", "Free space or repair the storage; then quorate.cluster.start resumes it."
    ),
    "panicked": Kind(
        "Panicked instances", "instance", "Take a dump if you want one; then quorate.cluster.start boots it anew."
    ),
    "not_running": Kind(
        "Stopped instances",
        "instance",
        "Run quorate.cluster.start; or, if it should stay so, place it with state: stopped.",
    ),
    "paused": Kind("Paused instances", "instance", "Run quorate.cluster.start; it resumes the instance."),
    "stale_copy": Kind(
        "Stale copies",
        "instance",
        "Run quorate.cluster.restore on the host with the copy; it removes the definition and keeps the disks.",
    ),
    "definition_changed": Kind(
        "Changed definitions",
        "instance",
        "Run quorate.cluster.adopt; it keeps the present definition, as does any job that acts.",
    ),
    "drift": Kind(
        "Instances that differ from their spec",
        "instance",
        "Run quorate.cluster.place; or, if the guest is right, correct its spec. quorate.cluster.export writes one.",
    ),
    "heal_paused": Kind("Paused healing", "", "When the work is done, run quorate.cluster.resume."),
    "overcommitted": Kind("Overcommitted", "host", "Run quorate.cluster.rebalance, or add capacity."),
    "group_broken": Kind(
        "Broken groups",
        "group",
        "Run quorate.cluster.rebalance with quorate_repair_only=true; if no host can take a member, add one.",
    ),
    "misplaced": Kind(
        "Misplaced instances",
        "instance",
        "Run quorate.cluster.rebalance with quorate_repair_only=true, or correct the instance's rules.",
    ),
    "not_restartable": Kind(
        "Instances that would not outlive their host", "instance", "Clear the obstacle, as the message says."
    ),
    "no_spare_capacity": Kind(
        "Hosts you cannot afford to lose",
        "host",
        "Add a host that could take its instances, or make room; quorate_keep_spare=true then keeps that room.",
    ),
    "group_unknown": Kind(
        "Unknown groups", "group", "Declare the group in quorate_groups, or take it out of its members' groups."
    ),
}


def finding(kind: str, subject: str, message: str) -> Finding:
    return {"kind": kind, "subject": subject, "message": message}


def of_masters(verdicts: Mapping[str, Verdict]) -> Iterator[Finding]:
    for name, verdict in verdicts.items():
        if verdict["outcome"] != "agreed":
            cause = "no majority of its voters answers" if verdict["outcome"] == "no_quorum" else "its voters disagree"
            silent = f" (no vote from {', '.join(verdict['silent'])})" if verdict["silent"] else ""
            yield finding("master_not_agreed", name, f"Master {name} is not agreed: {cause}{silent}")


def kind_of(name: str) -> Kind:
    return KINDS.get(name) or Kind(name.replace("_", " ").capitalize(), "", "See the message.")


def by_kind(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """The kinds that occur, gravest first, with their findings by subject."""
    found: dict[str, list[Finding]] = {name: [] for name in KINDS}
    for one in sorted(findings, key=lambda one: natural(one["subject"])):
        found.setdefault(one["kind"], []).append(one)
    return {name: some for name, some in found.items() if some}


def with_fixes(findings: Iterable[Finding]) -> list[ShownFinding]:
    return [{**one, "mend": kind_of(name).fix} for name, some in by_kind(findings).items() for one in some]
