"""The host's file systems: those that are mounted, and those from a server that should be."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

_SHARED_KINDS = (
    *("nfs", "nfs4", "cifs", "smb3", "ceph", "fuse.ceph-fuse", "fuse.ceph", "fuse.glusterfs", "glusterfs"),
    *("gfs2", "ocfs2", "gpfs", "lustre", "beegfs"),
)
_LOCAL_KINDS = (
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "bcachefs", "f2fs", "jfs", "reiserfs", "vfat", "ntfs3"),
    *("tmpfs", "ramfs", "rootfs", "overlay", "autofs"),
)


class Mount(NamedTuple):
    source: str
    kind: str
    options: tuple[str, ...] = ()
    mounted: bool = True

    @property
    def shared_name(self) -> str | None:
        """A pool's name made of its source, if other hosts can mount it too."""
        return re.sub(r"[^\w.]+", "-", self.source).strip("-")[:200] if self.kind in _SHARED_KINDS else None

    @property
    def is_local(self) -> bool:
        """A kind that is neither local nor shared is one that is not known here."""
        return self.kind in _LOCAL_KINDS

    @property
    def is_nfs3(self) -> bool:
        return self.kind == "nfs" and "vers=3" in self.options


def lies_in(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def _entries(table: str) -> dict[str, Mount]:
    mounts = {}
    for line in table.splitlines():
        fields = [re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field) for field in line.split()]
        if len(fields) >= 3 and not fields[0].startswith("#"):
            options = tuple(fields[3].split(",")) if fields[3:] else ()
            mounts[fields[1].rstrip("/") or "/"] = Mount(fields[0], fields[2], options)
    return mounts


def read_mounts(table: str, fstab: str = "") -> dict[str, Mount]:
    """By mount point, from the texts of /proc/mounts and /etc/fstab."""
    mounts = _entries(table)
    for point, wanted in _entries(fstab).items():
        absent = point not in mounts or mounts[point].is_local
        if wanted.shared_name and absent and "noauto" not in wanted.options:
            mounts[point] = wanted._replace(mounted=False)
    return mounts


def mounts_here() -> dict[str, Mount]:
    texts = []
    for path in ("/proc/mounts", "/etc/fstab"):
        with suppress(FileNotFoundError), open(path, encoding="utf-8", errors="replace") as file:
            texts.append(file.read())
    return read_mounts(*texts)
