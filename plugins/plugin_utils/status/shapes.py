"""The shapes of the cluster's own status and of its history, as they are shown and stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ...module_utils.ledger.holder import Holder
from ..fleet import Keys
from ..planning.plan import PlannedStep, UnplacedEntry

FleetKeys = Mapping[str, Any]  # a whole fleet, as users give it to the planners
Document = dict[str, Any]  # a status that a user brings, or any mapping in it
Outcome = Literal["done", "refused", "failed", "half done"]  # failed: it tried steps, and none of them came about


class StateDetail(TypedDict, total=False):
    lastKnownContainerState: str
    schedulingErrorMessage: str
    schedulingJob: str
    schedulingInventory: str
    schedulingTime: str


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
    """A record of the table `status`: either of the next two."""

    version: int
    generation: str
    last: str
    roles: list[Role]
    members: list[Member]


class HeadShard(TypedDict):
    version: int
    generation: str
    last: str


class ListShard(TypedDict):
    version: int
    roles: list[Role]
    members: list[Member]


class Refused(TypedDict):
    instance: str
    reason: str


class JobOutcome(TypedDict, total=False):
    """What a job was asked, and how it ended or would end."""

    job: str
    target: list[str]
    destination: list[str]
    outcome: Outcome
    reasons: list[str]  # why it is not complete


class JobReport(JobOutcome):
    """What a job tells the recorder as it ends."""

    holder: Holder
    complete: bool
    changed: bool
    done: Sequence[PlannedStep]
    unplaced: Sequence[UnplacedEntry]
    pending: Mapping[str, Keys]  # the requests for instances that are still to be created or deleted
    fleet: FleetKeys


class _FirstEntry(TypedDict):
    """The keys that every release has stored."""

    job: str
    complete: bool
    changed: bool
    inventory: str | None
    user: str | None
    controller: str | None
    awx_job: Any
    started: str | None
    finished: str
    counts: dict[str, int]  # of steps, by action
    steps: list[PlannedStep]  # the first ones
    unplaced: int


class HistoryEntry(_FirstEntry, total=False):
    target: list[str] | None  # the first ones
    target_count: int
    destination: list[str]
    outcome: Outcome
    reasons: list[str]  # the first ones
    reason_count: int
    times: int  # that this very refusal came
    first_finished: str


class _StoredEntry(HistoryEntry):
    version: int


class StoredEntry(_StoredEntry, total=False):
    digest: str  # of all its targets, destinations and reasons
