"""Copies files between hosts over libvirt's own connection, so that a move needs no other access or program.

The target opens a transient storage pool of links to the files that it has made for the guest. The source uploads
into those, and last into the manifest, which holds their digests, the guest's definition and its small state files.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from ...host import records
from ...values import MIB
from .connection import Connection, libvirt
from .context import HostContext
from .definition import add, text_of
from .formats import Manifest, SentDisk
from .storage import access, images
from .storage.host import TRANSFER_POOL_PREFIX

BLOCK = 256 * 1024 - 24  # the most that every libvirt takes in one message
MANIFEST = "manifest"


def link_name(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def marker_beside(path: str, uuid: str) -> str:
    """The target makes this beside a file that it lets be replaced. A source that sees it shares the folder."""
    return os.path.join(os.path.dirname(path), f".quorate-arriving-{uuid}")


def blocks(path: str, length: int) -> Iterator[tuple[int, bytes]]:
    """The offset and data of each block that is not all zeros. Holes are skipped unread."""
    zeros, offset = bytes(BLOCK), 0
    with open(path, "rb", buffering=0) as file:
        while offset < length:
            try:
                offset = os.lseek(file.fileno(), offset, os.SEEK_DATA) // BLOCK * BLOCK
            except OSError as error:
                if error.errno == errno.ENXIO:
                    return
                if error.errno != errno.EINVAL:  # a block device has no holes
                    raise
            data = os.pread(file.fileno(), max(0, min(BLOCK, length - offset)), offset)
            if data != zeros[: len(data)]:
                yield offset, data
            offset += BLOCK


class Digest:
    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def passing(self, found: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        for offset, data in found:
            self._hash.update(offset.to_bytes(8, "big") + data)
            yield offset, data

    def __str__(self) -> str:
        return self._hash.hexdigest()


def digest_of(path: str, length: int) -> str:
    digest = Digest()
    for _block in digest.passing(blocks(path, length)):
        pass
    return str(digest)


class Receiver:
    """The target's end."""

    def __init__(self, context: HostContext, uuid: str) -> None:
        self._context, self._name = context, TRANSFER_POOL_PREFIX + uuid
        self._folder = os.path.abspath(context.state_path("docks", uuid))

    def open(self, paths: Iterable[str]) -> None:
        os.makedirs(self._folder, mode=0o700)
        access.create(os.path.join(self._folder, MANIFEST))
        for path in paths:
            os.symlink(path, os.path.join(self._folder, link_name(path)))
        pool = Element("pool", type="dir")
        add(pool, "name", self._name)
        add(add(pool, "target"), "path", self._folder)
        self._context.connection.storagePoolCreateXML(text_of(pool))

    def manifest(self) -> Manifest | None:
        """None until the source has sent all."""
        path = os.path.join(self._folder, MANIFEST)
        return records.read(path) if os.path.exists(path) and os.path.getsize(path) else None

    def close(self) -> None:
        if os.path.isdir(self._folder):
            with suppress(libvirt.libvirtError):  # a reboot has ended it
                self._context.connection.storagePoolLookupByName(self._name).destroy()
            shutil.rmtree(self._folder)


class Sender:
    """The source's end. `bandwidth` is in MiB/s."""

    def __init__(self, target: Connection, uuid: str, cancelled: threading.Event, bandwidth: int | None) -> None:
        self._target, self._cancelled, self._bandwidth = target, cancelled, bandwidth
        self._pool = target.storagePoolLookupByName(TRANSFER_POOL_PREFIX + uuid)

    def send_file(self, source: str, path: str) -> SentDisk:
        """Copy `source` to the target's `path`, and return what the target must find there."""
        length, digest = images.measure(source, "raw").length, Digest()
        self._upload(link_name(path), digest.passing(blocks(source, length)), length)
        return {"length": length, "digest": str(digest)}

    def send_manifest(self, manifest: Manifest) -> None:
        text = json.dumps(records.wrap(manifest)).encode()
        self._upload(MANIFEST, ((at, text[at : at + BLOCK]) for at in range(0, len(text), BLOCK)), len(text))

    def _paced(self, found: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        """Holes cost nothing, and a pause earns no burst afterwards."""
        due = time.monotonic()
        for offset, data in found:
            if self._bandwidth:
                now = time.monotonic()
                due = max(due + len(data) / (self._bandwidth * MIB), now)
                self._cancelled.wait(due - now)
            yield offset, data

    def _upload(self, name: str, found: Iterable[tuple[int, bytes]], length: int) -> None:
        stream, sent = self._target.newStream(), 0
        self._pool.storageVolLookupByName(name).upload(stream, 0, 0, libvirt.VIR_STORAGE_VOL_UPLOAD_SPARSE_STREAM)
        for offset, data in self._paced(found):
            if self._cancelled.is_set():
                stream.abort()
                raise QuorateError("the copy was ended")
            if offset > sent:
                stream.sendHole(offset - sent)
            sent = offset + len(data)
            while data:
                data = data[stream.send(data) :]
        if length > sent:
            stream.sendHole(length - sent)
        stream.finish()
