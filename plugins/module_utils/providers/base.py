"""What a provider must do. Every operation is idempotent, and may be killed at any point."""

from __future__ import annotations

import hashlib
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import QuorateError
from ..host.request import Request

if TYPE_CHECKING:
    from ..host.protocol import CpuTime, Details, Guest, Keys, Observation, Order
    from .comparison import Comparison

# Each action of a plan, and what a provider that lacks it cannot do.
ACTIONS = {
    "create": "create instances",
    "migrate": "move instances to another host",
    "restart": "restart a dead host's instances on another host",
    "resize": "resize instances",
    "move_disks": "move disks to another pool",
    "import_image": "take images from a URL",  # no step of its own, but a part of a create or a rebuild
    "rebuild": "rebuild instances",
    "delete": "delete instances",
    "start": "start instances",
    "stop": "stop instances",
    "update": "change what is recorded on instances",
}

# Each operation, and the actions that use it. A provider writes only the operations of its own actions.
OPERATIONS = {
    "create": ("create",),
    "restart": ("restart",),
    "start": ("start", "migrate", "restart"),
    "stop": ("stop", "migrate", "restart"),
    "mark": tuple(ACTIONS),
    "resize": ("resize",),
    "copy_disks": ("move_disks",),
    "switch_disks": ("move_disks",),
    "rebuild": ("rebuild",),
    "delete": ("delete",),
    "import_image": ("import_image",),
    "receive": ("migrate",),
    "send": ("migrate",),
    "arrive": ("migrate",),
    "release": ("migrate", "restart"),
    "discard": tuple(ACTIONS),
}

# A host has too many of these to list, so it is asked about each.
PROBED_KINDS = ("path:", "cpu:", "numa_node:", "filter:")

# By UUID, notes that reach the summary even if the order then fails, such as that a guest was forced off.
Forced = defaultdict[str, list[str]]


class Locked(QuorateError):
    """A dead host's lock on a disk is in the way. It may end by itself."""


def digest_of(definition: str) -> str:
    return hashlib.sha256(definition.encode()).hexdigest()[:32]


class Provider(ABC):
    """Failures are raised as QuorateError, and as Refusal if no other host would do better.

    An operation may return `notes` for the summary. The static methods are pure, and run on the controller too.
    """

    NAME: ClassVar[str]  # as in quorate_provider
    SETTINGS: ClassVar[str | None] = None  # its variable for each host, without `quorate_`
    MODULE: ClassVar[str] = "_host"  # which carries all providers; one with a module of its own is sent faster
    ABILITIES: ClassVar[frozenset[str]] = frozenset({"update"})  # of the ACTIONS

    def __init__(self, request: Request, is_overtaken: Callable[[], bool]) -> None:
        self.request = request
        self.is_overtaken = is_overtaken
        self.forced: Forced = defaultdict(list)

    @classmethod
    def why_not(cls, action: str) -> str | None:
        """Why it cannot take this action of a plan. None if it can."""
        return None if action in cls.ABILITIES else f"the {cls.NAME} provider cannot {ACTIONS[action]}"

    @staticmethod
    def check_settings(given: object, path: str) -> Keys:
        """The value of its SETTINGS variable in its plain spelling, or an InputError."""
        return {}

    @staticmethod
    @abstractmethod
    def check_spec(instance: Mapping[str, Any], path: str, creating: bool = False) -> Keys:
        """The instance's `spec` in its plain spelling, or an InputError. With `creating`, it must be complete."""

    @staticmethod
    def needs(instance: Mapping[str, Any]) -> list[str]:
        """What a host must offer to create the instance, each as `kind:value`."""
        return []

    @staticmethod
    def needs_for_disks(storage: str, copies: bool) -> list[str]:
        """What a host must offer to make disks in a pool; with `copies`, also to fill them while no guest runs."""
        return []

    @staticmethod
    def compare(instance: Mapping[str, Any], earlier: Keys, guest: Guest, may_restart: bool) -> Comparison | None:
        """What would bring the guest to the instance's `spec` and `disk_gb`. `earlier` has those as last asked."""
        return None

    @staticmethod
    def spec_of(guest: Guest) -> Keys:
        """A short spec with which `compare` finds no difference."""
        return {}

    @staticmethod
    def find_stall(request: Request) -> str | None:
        """What hangs, after a call has missed its deadline. It must end within seconds itself."""
        return None

    def plain_errors(self) -> AbstractContextManager[None]:
        """Turns the errors of the provider's library into QuorateError."""
        return nullcontext()

    def meets(self, need: str) -> bool:
        """Whether the host meets a need of one of the PROBED_KINDS. Raises OSError if it cannot tell."""
        return need.startswith("path:") and os.path.exists(need.removeprefix("path:"))

    def check_restart(self, order: Order) -> None:  # noqa: B027
        """Raise what `restart` would, as far as that shows without changing anything."""

    def settle(self, uuid: str) -> None:  # noqa: B027
        """End any move that takes this guest off the host. Runs without the step lock."""

    @abstractmethod
    def observe(self) -> Observation:
        """The host and its guests. Changes nothing."""

    def cpu_times(self) -> dict[str, CpuTime]:
        """Of each guest that runs, by UUID."""
        raise QuorateError(f"the {self.NAME} provider cannot measure load")

    def create(self, order: Order) -> None:
        """Make a guest of `instance`, with `mark`, `start` and `autostart`. A failure leaves nothing."""
        raise NotImplementedError

    def restart(self, order: Order) -> Details | None:
        """Define a dead host's guest from its `definition`, with `mark`, `start` and `autostart`, or leave none.

        `clocks` are those of the pools when the definition was kept. With `confirmed`, doubts about a disk are notes.
        """
        raise NotImplementedError

    def start(self, order: Order) -> Details | None:
        """Have it running. With `revive`, also if it has panicked or suspended itself, or a person has paused it."""
        raise NotImplementedError

    def stop(self, order: Order) -> Details | None:
        """Shut it down cleanly, and by force at the timeout. With `force`, cut its power, so that it must boot anew."""
        raise NotImplementedError

    @abstractmethod
    def mark(self, order: Order) -> Details | None:
        """Write `mark` and `autostart`, with no restart. With `definition`, it ends a restart that was cut short."""

    def resize(self, order: Order) -> Details | None:
        """Bring it to the sizes of `instance` and change `devices`, with a restart only if `may_restart`; mark it."""
        raise NotImplementedError

    def copy_disks(self, order: Order) -> Details | None:
        """A move of disks, 1 of 2: copy the `targets` to `storage` within `bandwidth`. The guest uses the old ones."""
        raise NotImplementedError

    def switch_disks(self, order: Order) -> Details | None:
        """A move of disks, 2 of 2: have the guest use the copies, remove the old disks, and mark it."""
        raise NotImplementedError

    def rebuild(self, order: Order) -> Details | None:
        """Build it anew from `instance`, keeping its identity and power state; then mark it. May list `kept_disks`."""
        raise NotImplementedError

    def delete(self, order: Order) -> Details:
        """Remove it and the disks that were made for it. The others are listed as `kept_disks`."""
        raise NotImplementedError

    def import_image(self, order: Order) -> None:
        """Make a fetched `file` the `image` of `instance`, in its shared pool `storage` or else where it lies."""
        raise NotImplementedError

    def receive(self, order: Order) -> None:  # noqa: B027
        """A move, 1 of 4, on the target: make room for its disks (`cargo`), and get ready for it if it comes `live`."""

    def send(self, order: Order) -> Details | None:
        """A move, 2 of 4, on the source: move it to `target`, stopping it first if `cold`, within `bandwidth`."""
        raise NotImplementedError

    def arrive(self, order: Order) -> Details | None:
        """A move, 3 of 4, on the target: define it from `definition` if need be, mark it, and `start` it if asked."""
        raise NotImplementedError

    def release(self, order: Order) -> Details | None:
        """A move, 4 of 4, on the source: drop what is left of it, with the copied `disks` if asked, unless it runs.

        On the target of a move that is `abandoned`, it drops the definition, and leaves the copies to `discard`.
        If something is `lost` with the definition, it keeps what it can of that, and says where as `snapshots_in`.
        Only the order for a stale definition has the key `lost`.
        """
        raise NotImplementedError

    def discard(self, order: Order) -> None:  # noqa: B027
        """Remove what an unfinished step left, but no disk that a guest uses. It ends a move of disks either way."""


Providers = Mapping[str, Callable[[], type[Provider]]]  # by name, a function that imports the class
