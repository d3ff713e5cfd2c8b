"""Finds what a look that missed its deadline was waiting for."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

from ... import deadline
from ...errors import QuorateError
from .connection import connect_here, plain_errors
from .storage.mounts import mounts_here

TRY_SECONDS = 2
MOST_MOUNTS = 3  # each that hangs costs a try


def find(uri: str, host: str) -> str | None:
    """Mounts come first, as libvirt may itself be waiting for one."""
    hung: list[str] = []
    for point, mount in sorted(mounts_here().items()):
        if mount.mounted and not mount.is_local and (mount.shared_name or mount.kind.startswith("fuse")):
            hung += [f"the mount {point} ({mount.source}) hangs"] * _hangs(partial(os.statvfs, point))
        if len(hung) == MOST_MOUNTS:
            break
    if hung:
        return " and ".join(hung)
    return "libvirt hangs" if _hangs(partial(_list_guests, uri, host)) else None


def _list_guests(uri: str, host: str) -> None:
    with plain_errors():
        connect_here(uri, host).listAllDomains()


def _hangs(work: Callable[[], object]) -> bool:
    try:
        deadline.within(TRY_SECONDS, work)
    except (QuorateError, OSError) as error:
        return isinstance(error, deadline.Overdue)
    return False
