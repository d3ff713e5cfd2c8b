"""What a service is given, and what it tells of itself, on the way between the controller and a voter."""

from __future__ import annotations

from typing import Any, TypedDict

Keys = dict[str, Any]  # of quorate_master, as a user wrote them
Options = dict[str, Any]  # JSON that one kind of service makes of those keys, and alone reads
Details = dict[str, Any]  # JSON that a service tells its own kind on other hosts
Position = tuple[int, float]  # the timeline, and how far along it


class Leader(TypedDict):
    """The master, as its followers are told of it."""

    host: str
    address: str
    position: Position | None
    details: Details
    followers: list[Details]
