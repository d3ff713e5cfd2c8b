"""What the playbook _watch_targets tells of the inventory. So the watcher itself needs nothing of Ansible."""

from __future__ import annotations

from typing import Any, TypedDict

from ..errors import QuorateError
from .launch import VERSION, Run

SECONDS = 300


class Listing(TypedDict):
    version: int
    targets: list[tuple[str, str, int]]  # each a probe.Target
    unprobed: dict[str, str]  # why, by host
    identity: dict[str, str]  # what two runs must agree on to mean the same cluster
    logins: dict[str, str | None]  # after _watch_trial: by host, why it failed
    program: list[str]  # the command that starts this collection's watcher
    code: str  # a digest of that program


def listing_of(run: Run) -> Listing:
    """Of a run that has ended."""
    found: Any = run.result()
    if found is None:
        raise QuorateError("it did not end in time" if run.was_ended else " / ".join(run.last_lines()))
    if found.get("version") != VERSION:
        raise QuorateError("the collection has been replaced by another release; run quorate.cluster.watch again")
    if "error" in found:
        raise QuorateError(found["error"])
    return found
