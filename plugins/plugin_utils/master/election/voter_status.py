"""One voter, as a look found it."""

from __future__ import annotations

from typing import Any, NamedTuple

from .job import Reply


class Sight(NamedTuple):
    boot: str
    fault: str | None = None  # of its record
    foreign: bool = False  # its record must not be replaced
    forbidden: str | None = None  # why no job may touch its service
    unfit: str | None = None  # why its service could not be read
    warning: str | None = None
    serving: bool = False
    position: tuple[int, float] | None = None
    measured: bool = False
    replicates: bool = False
    follows: str | None = None
    running: bool = True
    connected: bool = True
    details: dict[str, Any] | None = None
    has_address: bool = False
    networks: tuple[str, ...] = ()
    address_fault: str | None = None
    guard: str | None = None

    @classmethod
    def of(cls, reply: Reply) -> Sight:
        sight = cls(**{key: value for key, value in reply.items() if key in cls._fields})
        return sight._replace(position=(sight.position[0], sight.position[1]) if sight.position else None)


def gap(behind: tuple[int, float], ahead: tuple[int, float], unit: str) -> str:
    """How far one position trails another, in words."""
    distance = f"{round(ahead[1] - behind[1], 6):,} {unit}".rstrip()
    if behind[0] == ahead[0]:
        return distance
    timelines = f"a timeline ({behind[0]} against {ahead[0]})"
    return f"{timelines} and {distance}" if ahead[1] > behind[1] else timelines
