"""What a provider must do. Every operation is idempotent, and may be killed at any point."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..host.request import Request

Order = Mapping[str, Any]  # `op`, `uuid`, `name`, and the keys that the operation's docstring names
Details = dict[str, Any]

OPERATIONS = (
    *("create", "restart", "start", "stop", "mark", "resize", "rebuild", "delete"),
    *("receive", "send", "arrive", "release", "discard"),
)


class Provider(ABC):
    """Failures are raised as QuorateError. The static methods are pure, and run on the controller too."""

    def __init__(self, request: Request, is_overtaken: Callable[[], bool]) -> None:
        self.request = request
        self.is_overtaken = is_overtaken

    def record_path(self, kind: str, uuid: str) -> str:
        return os.path.join(self.request.state_dir, kind, f"{uuid}.json")

    @staticmethod
    @abstractmethod
    def check_spec(instance: Mapping[str, Any], place: str, creating: bool) -> dict[str, Any]:
        """The instance's `spec` in its plain spelling, or an InputError."""

    @staticmethod
    def needs(instance: Mapping[str, Any]) -> list[str]:
        """What a host must offer to create the instance, each as `kind:value`."""
        return []

    def plain_errors(self) -> AbstractContextManager[None]:
        """Turns the errors of the provider's library into QuorateError."""
        return nullcontext()

    def has_path(self, path: str) -> bool:
        """Whether the host meets the need `path:...`."""
        return os.path.exists(path)

    def settle(self, uuid: str) -> None:  # noqa: B027
        """End any move that takes this guest off the host. Runs without the step lock."""

    @abstractmethod
    def observe(self) -> dict[str, Any]:
        """`{host, left_disk_gb, guests}`. Changes nothing."""

    @abstractmethod
    def create(self, order: Order) -> None:
        """Make a guest of `instance`, with `mark`, `start` and `autostart`. A failure leaves nothing."""

    @abstractmethod
    def restart(self, order: Order) -> None:
        """Define a dead host's guest from its `definition`, with `mark`, `start` and `autostart`, or leave none."""

    @abstractmethod
    def start(self, order: Order) -> None:
        """Have it running."""

    @abstractmethod
    def stop(self, order: Order) -> None:
        """Shut it down cleanly, and by force at the timeout."""

    @abstractmethod
    def mark(self, order: Order) -> None:
        """Write `mark` and `autostart`, with no restart."""

    @abstractmethod
    def resize(self, order: Order) -> None:
        """Bring it to the sizes of `instance`, with a restart only if `may_restart`; then mark it."""

    @abstractmethod
    def rebuild(self, order: Order) -> Details | None:
        """Build it anew from `instance`, keeping its identity and power state; then mark it. May list `kept_disks`."""

    @abstractmethod
    def delete(self, order: Order) -> Details:
        """Remove it and the disks that were made for it. The others are listed as `kept_disks`."""

    def receive(self, order: Order) -> None:  # noqa: B027
        """A move, 1 of 4, on the target: make room for the guest's `cargo`."""

    @abstractmethod
    def send(self, order: Order) -> None:
        """A move, 2 of 4, on the source: carry it to `target`, stopping it first if `cold`."""

    @abstractmethod
    def arrive(self, order: Order) -> None:
        """A move, 3 of 4, on the target: define it from `definition` if need be, mark it, and `start` it if asked."""

    @abstractmethod
    def release(self, order: Order) -> None:
        """A move, 4 of 4, on the source: drop what is left of it, with the copied `disks` if asked, unless it runs.

        On the target of a move that is `abandoned`, it drops the definition, and leaves the copies to `discard`.
        """

    def discard(self, order: Order) -> None:  # noqa: B027
        """Remove what an unfinished create, rebuild or receive left, but no disk that a guest uses."""
