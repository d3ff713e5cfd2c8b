"""From a host's settings to a voter with its real parts."""

from __future__ import annotations

from collections.abc import Callable

from ..errors import QuorateError
from ..files import boot_id
from ..services.base import Context
from ..services.registry import SERVICES
from .address import Address
from .protocol import Settings
from .store import Store
from .voter import Voter


def _no_fence(victim: str) -> None:
    raise QuorateError(f"no fence was given for {victim}")


def assemble(settings: Settings, switch_off: Callable[[str], None] = _no_fence) -> Voter:
    store = Store(settings["state_dir"], settings["name"], settings["cluster"])
    context = Context(settings["host"], settings["name"], store.folder, settings["timeout"])
    service = SERVICES[settings["service"]](settings["options"], context)
    address = Address(settings["address"])
    return Voter(settings["host"], boot_id(), store, service, address, switch_off, settings["witness"])
