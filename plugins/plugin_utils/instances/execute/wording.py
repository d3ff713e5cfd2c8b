"""Says what a step does to its guest, which the name of its action alone may not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...planning.plan import PlannedStep
from ...state.records import InstanceRecord, is_recreated
from ...words import counted, listed
from ..cluster import Cluster
from ..observe import states
from .orders import is_cold

MOST_STEPS = 8


def describe(cluster: Cluster, step: PlannedStep) -> str:
    """Ask before the step is taken."""
    verb, remark = verb_and_remark(cluster, step)
    return named(verb, step) + (f" ({remark})" if remark else "")


def named(verb: str, step: PlannedStep) -> str:
    source, target = step["source"], step["target"]
    where = f"from {source} to {target}" if source and target and source != target else f"on {target or source}"
    return f"{verb} {step['instance']} {where}"


def describe_wave(cluster: Cluster, wave: Sequence[PlannedStep]) -> str:
    if len(wave) <= MOST_STEPS:
        return "; ".join(describe(cluster, step) for step in wave)
    counts = Counter(verb_and_remark(cluster, step)[0] for step in wave)
    return listed(f"{verb} {counted(count, 'instance')}" for verb, count in counts.items())


def verb_and_remark(cluster: Cluster, step: PlannedStep) -> tuple[str, str]:
    action, name = step["action"], step["instance"]
    record = cluster.snapshot.instances.get(name)
    if record is None:
        return "adopt" if action == "update" else action, ""
    if action == "restart":
        return _of_restart(record)
    if action == "move_disks":
        return "move the disks of", f"from {record['facts']['storage']} to {cluster.progress.asked[name]['storage']}"
    if action == "resize":
        return action, ", ".join(change["words"] for change in cluster.progress.devices.get(name, ()))
    now, guest = states.state_of(cluster, record), cluster.guest_of(record)
    if action == "start" and now.is_frozen:
        return "reboot" if now.state == "panicked" else "resume", f"it {now.words}"
    if action == "migrate" and guest and guest["state"] == "stopped":
        return action, "it is stopped"
    if action == "migrate" and guest and is_cold(record, guest):
        return action, "cold: it is shut down, and boots anew"
    return action, ""


def _of_restart(record: InstanceRecord) -> tuple[str, str]:
    built = "built anew from its image" if is_recreated(record) else ""
    if record["seen"] == "running" or record["waits"]:
        return "restart", built
    return "define", "; ".join(filter(None, (built, "it was stopped, and stays so")))
