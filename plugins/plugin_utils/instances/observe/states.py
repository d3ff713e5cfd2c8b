"""The real state of each instance, and whether it is one that anybody wants."""

from __future__ import annotations

from typing import NamedTuple

from ...state.records import InstanceRecord, PlainFleet
from ..cluster import Cluster
from . import host_records, view

# By state and reason; each follows "it".
_WORDS = {
    ("stopped", "crashed"): "has crashed",
    ("stopped", "failed"): "has failed to start, or lost its QEMU",
    ("stopped", "exited"): "has ended, and no job stopped it",
    ("stopped", "daemon"): "was ended by libvirt's daemon",
    ("stopped", "shutdown"): "was shut down, from inside or by a person",
    ("stopped", "destroyed"): "was forced off by a person",
    ("stopped", "migrated"): "was migrated away by a person",
    ("stopped", "saved"): "is saved to disk",
    ("stopped", "reboot"): "has been down since its host rebooted",
    ("stopped", "drain"): "was stopped by a drain",
    ("stopped", "unknown"): "is stopped",
    ("panicked", "panicked"): "has panicked",
    ("paused", "user"): "was paused by a person",
    ("paused", "ioerror"): "is paused by an I/O error",
    ("suspended", "pmsuspended"): "has suspended itself",
    ("down", "fenced"): "is down with its fenced host",
}


class GuestState(NamedTuple):
    state: str  # running, stopped, paused, panicked, suspended; down or unknown as its host is; missing; or changing
    reason: str | None = None  # libvirt's, or reboot, drain or fenced
    detail: str = ""

    @property
    def is_frozen(self) -> bool:
        """It has its process and its memory, and does nothing."""
        return self.state in ("paused", "panicked", "suspended")

    @property
    def words(self) -> str:
        plain = f"is {self.state}" + (f" (libvirt's reason: {self.reason})" if self.reason else "")
        return _WORDS.get((self.state, self.reason or ""), plain) + (f" ({self.detail})" if self.detail else "")

    @property
    def label(self) -> str:
        """Such as `paused: ioerror`."""
        return self.state if self.reason in (None, "unknown", self.state) else f"{self.state}: {self.reason}"


def state_of(cluster: Cluster, record: InstanceRecord) -> GuestState:
    if record["host"] not in cluster.seen:
        is_off = host_records.record_of(cluster, record["host"])["state"] == "down"
        return GuestState("down", "fenced") if is_off else GuestState("unknown")
    if not (guest := cluster.guest_of(record)):
        return GuestState("missing")
    condition = guest.get("condition")
    if guest["state"] == "stopped":
        return GuestState("stopped", _why_stopped(record, condition["reason"] if condition else "unknown"))
    if condition and guest["state"] == "running":
        return GuestState(condition["state"], condition["reason"], condition.get("detail", ""))
    return GuestState("running")


def _why_stopped(record: InstanceRecord, reason: str) -> str:
    """libvirt forgets its reason at a reboot, and cannot tell a drain from a person."""
    if record.get("rebooted"):
        return "reboot" if reason in ("unknown", "saved", "exited") else reason
    if record["waits"]:
        return "drain"
    return record.get("stopped_by", reason) if reason == "unknown" else reason


def fault_of(cluster: Cluster, record: InstanceRecord, now: GuestState) -> str | None:
    """The kind of finding, if that state is unwanted."""
    if now.state == "panicked" or now.reason == "ioerror":
        return "panicked" if now.state == "panicked" else "io_error"
    if record["state"] != "running" or (now.reason == "drain" and view.host_state(cluster, record["host"]) != "up"):
        return None
    return "paused" if now.is_frozen else "not_running" if now.state in ("stopped", "down") else None


def with_frozen_as_stopped(cluster: Cluster, fleet: PlainFleet) -> PlainFleet:
    """For the status's flags, to which an instance that does nothing is down."""
    records = cluster.snapshot.instances
    frozen = {name for name, record in records.items() if state_of(cluster, record).is_frozen}
    entries = [{**entry, "state": "stopped"} if entry["name"] in frozen else entry for entry in fleet["instances"]]
    return {**fleet, "instances": entries}
