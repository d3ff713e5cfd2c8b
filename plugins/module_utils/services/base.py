"""What a service must do for a master. A new one is a subclass, and a line in registry.py."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from .protocol import Details, Keys, Leader, Options, Position, Replication, Slots

LOOK_SECONDS = 20


class Context(NamedTuple):
    host: str
    name: str  # of the master
    folder: str  # the voter's own
    timeout: float  # for one command that changes something


class Health(NamedTuple):
    serving: bool
    position: Position | None = None
    measured: bool = False  # it has positions, so None means that this one cannot be read
    replicates: bool = False  # it must be told whom to follow; if not, every voter counts as following
    upstream: str | None = None  # where its settings say that it follows
    running: bool = True
    connected: bool = True  # to its upstream
    details: Details | None = None  # for the service on other hosts
    warning: str | None = None
    replication: Replication | None = None
    slots: Slots | None = None


class Service(ABC):
    """Methods raise QuorateError."""

    KEYS: ClassVar[tuple[str, ...]]  # of quorate_master

    def __init__(self, options: Options, context: Context) -> None:
        self.options = options
        self.context = context

    @classmethod
    @abstractmethod
    def read_options(cls, given: Keys, path: str) -> Options:
        """Check the user's keys. It runs on the controller."""

    @abstractmethod
    def is_serving(self) -> bool:
        """Raises if it cannot tell."""

    @abstractmethod
    def promote(self) -> None:
        """Return once it serves."""

    @abstractmethod
    def stop(self) -> str | None:
        """Return once it is certain not to serve. If that took force, say which."""

    def look(self) -> Health:
        """Raises Refusal if no job may touch the service."""
        return Health(self.is_serving())

    def prepare(self, followers: list[Details]) -> None:
        """Get ready to lead followers with these details."""
        return

    def listen(self, seconds: float) -> list[str] | None:
        """The names of the standbys that reply within this time; None if one that is well need not."""
        return None

    def try_login(self, leader: Leader) -> None:
        """Raises if it could not log in to follow that server. Changes nothing."""
        return

    def follow(self, leader: Leader) -> str | None:
        """May say how it did so."""
        return None

    def rejoin(self, leader: Leader, recopy: bool) -> str | None:
        """Follow, even with data that the master lacks."""
        return self.follow(leader)

    def foresee_rejoin(self, leader: Leader, recopy: bool) -> str | None:
        """What `rejoin` would do to its data, if anything. Raises if it is bound to fail. Changes nothing."""
        return None

    def starts_as_follower(self) -> bool:
        """Whether starting it is certain not to make it serve."""
        return False

    def start_follower(self) -> None:
        return

    def sources(self) -> list[tuple[str, int]]:
        """The hosts and ports from which it replicates."""
        return []

    def unit(self) -> str | None:
        """The systemd unit that starts it."""
        return None


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.1)
    return True
