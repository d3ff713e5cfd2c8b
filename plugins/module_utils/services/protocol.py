"""What a service is given, and what it tells of itself, on the way between the controller and a voter."""

from __future__ import annotations

from typing import Any, TypedDict

Keys = dict[str, Any]  # of quorate_master, as a user wrote them
Options = dict[str, Any]  # JSON that one kind of service makes of those keys, and alone reads
Details = dict[str, Any]  # JSON that a service tells its own kind on other hosts
Position = tuple[int, float]  # the timeline, and how far along it


class HeldSlot(TypedDict):
    """A replication slot that a server has."""

    name: str
    logical: bool


class Slots(TypedDict):
    own: str  # the one that this server uses on its master, or ""
    others: list[HeldSlot]  # those on it that it has not provided to a voter


class Leader(TypedDict):
    """The master, as its followers are told of it."""

    host: str
    address: str
    position: Position | None
    details: Details
    followers: list[Details]


class CommitRule(TypedDict):
    """The standbys for which a server's commits wait while it is the master."""

    setting: str  # synchronous_standby_names, as it is written
    count: int  # how many must acknowledge a commit
    names: list[str]  # of those that may, in lower case; * stands for any
    level: str  # synchronous_commit
    waived: bool  # a database or a role has a weaker level


class Slot(TypedDict):
    name: str
    kept: int | None  # bytes of log; None if the slot holds none


class Replication(TypedDict):
    """A server's part in replication, from a service that can tell."""

    name: str  # by which a master knows it as a standby, in lower case
    next_name: str  # the same, once a job has pointed it at another
    rule: CommitRule | None  # None if its commits wait for nobody
    started: str | None  # differs after each start
    streamed: bool  # it has certainly received log since that start
    delay: str | None  # by which it holds replay back, as a standby
    target: str | None  # the setting at which its replay would end, short of what it has received
    limits: dict[str, int]  # such as max_connections: those in force on a running standby, else at the next start
    needed_limits: dict[str, int]  # the least with which a standby can replay the log that it has
    paused: bool
    last_transaction: str | None  # when the last one that it replayed was committed
    standbys: list[str]  # the names of those that stream from it
    awaited: list[str]  # those of them for which no other stands in while they count as connected
    quiet: bool  # one of them seems not to have replied for long
    inactive_slots: list[Slot]
    stalled: bool  # a commit was seen to wait for seconds, or the standbys that it needs do not reply
