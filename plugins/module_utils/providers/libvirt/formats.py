"""What the provider stores on a host and in its guests. Other releases read these too, so no key may change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ...host.protocol import FileToCopy, Mark


class GuestMetadata(TypedDict, total=False):
    """In a guest's definition. A key that is set to None is left out."""

    uuid: str
    mark: Mark | None
    made: list[str]  # the files that were made for it
    root: str  # the target of its root disk, once its disks have changed. `made` and `counted` then alone give its size
    counted: list[str]  # the targets of disks that count in its size, although they were not made for it
    former: dict[str, list[str]] | None  # the names that each disk had before it moved to another pool
    seed: str | None
    cloud_init: str | None  # the digest of its seed's data
    address: str | None
    balloon_mb: int | None


class _OutgoingRecord(TypedDict):
    autostart: bool  # as it was before the move
    copied: list[str]


class OutgoingRecord(_OutgoingRecord, total=False):
    """On the source of a move, in `departures`."""

    snapshots: Sequence[Sequence[Any]]  # the fields of each Snapshot that a live move has taken off libvirt's list
    sent: dict[str, int]  # after a whole cold copy, when each file was last written


class _IncomingRecord(TypedDict):
    cargo: list[FileToCopy]


class IncomingRecord(_IncomingRecord, total=False):
    """On the target of a move, in `arrivals`."""

    live: bool
    volumes: list[str]  # the shared logical volumes that were activated for it


class SentDisk(TypedDict):
    length: int
    digest: str


class _Manifest(TypedDict):
    definition: str
    disks: dict[str, SentDisk]
    files: dict[str, str]  # the packed contents of its UEFI variables and its TPM's state, by path


class Manifest(_Manifest, total=False):
    """The last thing that a cold move sends, into the target's `docks`."""

    owners: Mapping[str, tuple[str, str, int]]  # the user, group and mode of each of `files`


class DiskCopy(TypedDict):
    target: str
    old: str
    new: str
    format: str  # of the new one
    spared: bool  # a guest on another host may use the old one


class DiskMoveRecord(TypedDict):
    """A move of disks to another pool, in `disk-moves`."""

    copies: list[DiskCopy]
    boot: str
    written: dict[str, int] | None  # when each file of a stopped guest was last written; none if the guest runs
    switching: bool  # the guest may use some of the copies
    paused: bool  # by this move


class RemovalRecord(TypedDict):
    """The disks that go unless a guest uses them, in `scrap`."""

    paths: list[str]
    shared: list[str]  # those of them that other hosts reach
    boot: str | None
