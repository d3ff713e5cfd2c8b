"""Disk images, in files or on block devices."""

from __future__ import annotations

import json
import os
import struct
from typing import NamedTuple

from ...host import machine

_QCOW2_MAGIC = b"QFI\xfb"
_QCOW2_HEADER = struct.Struct(">4sIQIIQ40xQ")
_EXTERNAL_DATA = 4
_LONGEST_CHAIN = 200


class Image(NamedTuple):
    capacity: int  # what the guest sees
    length: int  # of the file or device
    backing: str | None = None
    external_data: bool = False


def is_device(path: str) -> bool:
    """Or a folder of devices. It need not exist yet."""
    return (path + "/").startswith("/dev/") and not (path + "/").startswith("/dev/shm/")


def measure(path: str, kind: str | None) -> Image:
    """From the header: far quicker than qemu-img, and blind to the guest's lock. A raw disk's header is never
    believed, since its guest can write one. With no `kind`, the header decides."""
    with open(path, "rb") as file:
        length = file.seek(0, os.SEEK_END)
        file.seek(0)
        header = b"" if kind == "raw" else file.read(_QCOW2_HEADER.size)
        if len(header) < _QCOW2_HEADER.size or not header.startswith(_QCOW2_MAGIC):
            return Image(length, length)
        _magic, version, name_at, name_size, _cluster_bits, capacity, features = _QCOW2_HEADER.unpack(header)
        backing = None
        if 0 < name_at < length:
            file.seek(name_at)
            name = os.fsdecode(file.read(min(name_size, 1023)).replace(b"\0", b""))
            backing = os.path.join(os.path.dirname(path), name)  # not normalised: `..` may follow a link
    return Image(capacity, length, backing, version >= 3 and bool(features & _EXTERNAL_DATA))


def backing_chain(path: str, kind: str | None) -> list[str]:
    chain: list[str] = []
    try:
        while len(chain) < _LONGEST_CHAIN and (backing := measure(path, kind).backing):
            chain.append(backing)
            path, kind = backing, None
    except OSError:
        pass  # the chain ends at a file that is missing
    return chain


def inspect(path: str, timeout: float) -> tuple[str, int]:
    """The format and capacity of a base image, in any format that QEMU reads."""
    found = json.loads(machine.run(["qemu-img", "info", "--output=json", path], timeout))
    return found["format"], found["virtual-size"]


def touch(path: str) -> None:
    """A new file that only its owner reads."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def format_blank(path: str, kind: str, capacity: int, timeout: float) -> None:
    if kind != "raw":
        machine.run(["qemu-img", "create", "-q", "-f", kind, path, str(capacity)], timeout)
    elif os.path.isfile(path):
        os.truncate(path, capacity)


def convert(source: str, source_kind: str, path: str, kind: str, timeout: float) -> None:
    keep_device = [] if os.path.isfile(path) else ["-n"]
    machine.run(["qemu-img", "convert", *keep_device, "-f", source_kind, "-O", kind, source, path], timeout)


def grow(path: str, kind: str, capacity: int, timeout: float) -> None:
    if measure(path, kind).capacity < capacity:
        machine.run(["qemu-img", "resize", "-q", "-f", kind, path, str(capacity)], timeout)


def takes_direct_io(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_DIRECT))
    except OSError:
        return False
    return True


def flush(path: str) -> None:
    for name in (path, os.path.dirname(path)) if os.path.isfile(path) else (path,):
        descriptor = os.open(name, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
