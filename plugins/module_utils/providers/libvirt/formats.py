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
    counted: list[str]  # after a rebuild, the targets of the other disks that count in its size
    seed: str | None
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


class RemovalRecord(TypedDict):
    """The disks that go unless a guest uses them, in `scrap`."""

    paths: list[str]
    shared: list[str]  # those of them that other hosts reach
    boot: str | None
