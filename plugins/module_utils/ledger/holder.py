"""Who holds a lease, and words for that."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict


class Holder(TypedDict, total=False):
    job: str
    inventory: str
    user: str
    controller: str
    boot: str | None  # of the controller
    pid: int
    started: str
    awx_job: str


PHRASES = {
    "inventory": "from inventory {}",
    "user": "by {}",
    "controller": "on {}",
    "pid": "(pid {})",
    "awx_job": "as AWX job {}",
    "started": "since {}",
}


def describe(holder: Mapping[str, object]) -> str:
    """Such as `drain from inventory east by ops on bastion (pid 4711) since 2026-03-01T10:00:00Z`."""
    details = [phrase.format(holder[key]) for key, phrase in PHRASES.items() if holder.get(key)]
    return " ".join([str(holder.get("job") or "a job"), *details])
