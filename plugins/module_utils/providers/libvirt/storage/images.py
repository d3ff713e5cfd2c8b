"""Disk images: their headers, and the work that qemu-img does on them."""

from __future__ import annotations

import json
import os
import shutil
import struct
from collections.abc import Mapping
from contextlib import ExitStack
from typing import NamedTuple

from ....host import machine
from . import access

_QCOW2_MAGIC = b"QFI\xfb"
_QCOW2_HEADER = struct.Struct(">4sIQIIQ40xQ")
_EXTERNAL_DATA = 4
_LONGEST_CHAIN = 200


class Image(NamedTuple):
    capacity: int  # what the guest sees
    length: int  # of the file or device
    backing: str | None = None
    external_data: bool = False


class Location(NamedTuple):
    """An image as qemu-img finds it: a path, or a `json:` description with the secrets that it names."""

    name: str
    secrets: Mapping[str, bytes] = {}


def is_device(path: str) -> bool:
    """Or a folder of devices. It need not exist yet."""
    return (path + "/").startswith("/dev/") and not (path + "/").startswith("/dev/shm/")


def measure(path: str, kind: str | None) -> Image:
    """From the header: far quicker than qemu-img, and blind to the guest's lock. A raw disk's header is never
    believed, since its guest can write one. With no `kind`, the header decides."""
    with open(access.attempt(os.open, path, os.O_RDONLY), "rb") as file:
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
    """It ends at a file that is missing or cannot be read."""
    chain: list[str] = []
    try:
        while len(chain) < _LONGEST_CHAIN and (backing := measure(path, kind).backing):
            chain.append(backing)
            path, kind = backing, None
    except OSError:
        pass
    return chain


def _qemu_img(arguments: list[str], timeout: float, read: Location | None = None, write: Location | None = None) -> str:
    used = [(one, flags) for one, flags in ((read, os.O_RDONLY), (write, os.O_RDWR)) if one]
    prefix = access.command_prefix({one.name: flags for one, flags in used if one.name.startswith("/")})
    with ExitStack() as stack:
        objects, descriptors = [], []
        for name, secret in {name: secret for one, _flags in used for name, secret in one.secrets.items()}.items():
            # In memory, so that neither the list of processes nor a kill leaves it for others to read.
            file = stack.enter_context(open(os.memfd_create(name), "wb", buffering=0))
            file.write(secret)
            objects += ["--object", f"secret,id={name},format=base64,file=/proc/self/fd/{file.fileno()}"]
            descriptors.append(file.fileno())
        command = ["qemu-img", arguments[0], *objects, *arguments[1:]]
        return machine.run(command, timeout, prefix=prefix, descriptors=descriptors)


def inspect(image: Location, timeout: float) -> tuple[str, int]:
    """The format and capacity of a base image, in any format that QEMU reads."""
    found = json.loads(_qemu_img(["info", "--output=json", image.name], timeout, read=image))
    return found["format"], found["virtual-size"]


def format_blank(path: str, kind: str, capacity: int, timeout: float) -> None:
    _qemu_img(["create", "-q", "-f", kind, path, str(capacity)], timeout, write=Location(path))


def copy(
    source: Location, source_kind: str, target: Location, kind: str, timeout: float, bandwidth: int | None = None
) -> None:
    """Into a new disk, which reads as zeros and is at least as large. The copy needs no backing file."""
    options = ["-n", "--target-is-zero", "-t", "writeback", "-f", source_kind, "-O", kind]
    options += ["-r", f"{bandwidth}M"] if bandwidth else []
    _qemu_img(["convert", *options, source.name, target.name], timeout, read=source, write=target)


def compare(source: Location, source_kind: str, target: Location, kind: str, timeout: float) -> None:
    """Raises unless a guest would read the same from both."""
    _qemu_img(["compare", "-f", source_kind, "-F", kind, source.name, target.name], timeout, read=source, write=target)


def copy_bytes(source: str, target: str) -> None:
    with open(source, "rb") as read, open(access.attempt(os.open, target, os.O_WRONLY), "wb") as written:
        shutil.copyfileobj(read, written)


def grow(path: str, kind: str, capacity: int, timeout: float) -> None:
    if measure(path, kind).capacity < capacity:
        _qemu_img(["resize", "-q", "-f", kind, path, str(capacity)], timeout, write=Location(path))


def supports(driver: str) -> bool:
    """Whether this host's QEMU has a block driver. Distributions ship some in packages of their own."""
    listed = machine.run(["qemu-img", "--help"], 30).partition("Supported")[2]
    return driver in listed.replace(",", " ").split()


def takes_direct_io(path: str) -> bool:
    try:
        access.attempt(access.open_and_close, path, os.O_RDONLY | os.O_DIRECT)
    except OSError:
        return False
    return True


def flush(path: str) -> None:
    for name in (path,) if is_device(path) else (path, os.path.dirname(path)):
        descriptor = access.attempt(os.open, name, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
