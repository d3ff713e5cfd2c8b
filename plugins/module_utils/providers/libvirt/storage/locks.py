"""Tells when a file server still holds a disk for a dead host. No lock is ever broken from here."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ...base import Locked
from . import access
from .background import call_within
from .mounts import Mount

_Result = TypeVar("_Result")

OPEN_SECONDS = 3

# The words of QEMU, virtlockd and sanlock. "No locks available" is a mount that cannot lock at all.
_LOCK_ERROR = re.compile(
    r'Failed to get (shared )?"[^"]+" lock|Failed to lock byte \d+\b(?!: No locks)'
    r"|Lockspace resource '.*' is locked|Failed to acquire lock: error -243"
)


def lock_error(text: str) -> str | None:
    """The words in an error that tell of a lock."""
    found = _LOCK_ERROR.search(text)
    return found[0] if found else None


def still_locked(cause: str, mounts: list[Mount]) -> Locked:
    """`mounts` hold the guest's disks."""
    if any(mount.is_nfs3 for mount in mounts):
        way_out = (
            "NFSv3 keeps a dead host's locks until that host boots again. Bring it back with quorate.cluster.restore;"
            " or run `systemctl restart nfs-server && sm-notify -f` on the NFS server, and evacuate again."
            " NFSv4 frees them by itself"
        )
    else:
        way_out = (
            "A file server frees a dead host's locks when its lease ends, after 90 s on Linux. If yours takes longer,"
            " raise quorate_step_timeout; otherwise find the program that has the disk open. Then evacuate again"
        )
    return Locked(f"its disk is still locked ({cause}). {way_out}")


def unless_delegated(function: Callable[[str], _Result], path: str) -> _Result:
    """An NFSv4 server lets nobody open a file that it has delegated to a dead host, until that host's lease ends."""
    result = call_within(OPEN_SECONDS, lambda: function(path))
    if not result:
        raise still_locked(f"the file server does not let {path} be opened yet", [])
    return result.result()


def check_opens(path: str, flags: int) -> None:
    """libvirt would wait for it without a word. It makes missing UEFI variables anew."""
    with suppress(FileNotFoundError):
        unless_delegated(lambda name: access.attempt(access.open_and_close, name, flags), path)
