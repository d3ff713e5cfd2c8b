"""The shapes of the cluster's own status and of its history, as they are shown and stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ..fleet import Keys
from ..planning.plan import PlannedStep, UnplacedEntry

FleetKeys = Mapping[str, Any]  # a whole fleet, as users give it to the planners
Document = dict[str, Any]  # a status that a user brings, or any mapping in it


class StateDetail(TypedDict, total=False):
    lastKnownContainerState: str
    schedulingErrorMessage: str
    schedulingJob: str
    schedulingInventory: str


class Member(TypedDict):
    """An instance."""

    pod: str  # its name; empty marks it as gone
    nodeID: int
    state: str
    host: str | None
    groups: list[str]
    stateDetail: StateDetail


class _Role(TypedDict):
    id: str
    statefulSet: str  # empty marks it as gone


class Role(_Role, total=False):
    """A group."""

    policy: str | None
    scope: str
    members: list[Member]  # shown, but not stored


class OwnStatus(TypedDict):
    state: str
    memberStateRollup: dict[str, bool]
    generationUID: str | None
    lastNodeID: int
    roles: list[Role]


class Shard(TypedDict, total=False):
    """A record of the table `status`. The head has `generation` and `last`, and the others the two lists."""

    version: int
    generation: str
    last: str
    roles: list[Role]
    members: list[Member]


class Refused(TypedDict):
    instance: str
    reason: str


class JobReport(TypedDict):
    """What a job tells the recorder as it ends."""

    job: str
    holder: Mapping[str, object]
    complete: bool
    changed: bool
    done: Sequence[PlannedStep]
    unplaced: Sequence[UnplacedEntry]
    pending: Mapping[str, Keys]  # the requests for instances that are still to be created or deleted
    fleet: FleetKeys


class HistoryEntry(TypedDict):
    job: str
    complete: bool
    changed: bool
    inventory: object
    user: object
    controller: object
    awx_job: object
    started: object
    finished: str
    counts: dict[str, int]  # of steps, by action
    steps: list[PlannedStep]  # the first ones
    unplaced: int


class StoredEntry(HistoryEntry):
    version: int
