"""Images in a Ceph pool, through libvirt's pool over it. The host needs no ceph.conf and no Ceph program."""

from __future__ import annotations

import base64
import configparser
import copy
import json
import socket
import time
from contextlib import suppress
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

from ....errors import QuorateError
from ..connection import Connection, libvirt
from ..definition import add, attribute, text_of
from . import images
from .base import Store
from .images import Location

PREFIX = "rbd:"
_MONITOR_PORTS = ("3300", "6789")
_CONNECT_SECONDS = 2
# libvirt gives up on Ceph after 30 s, and may then say "No such file". Only the time tells that from a missing image.
STALL_SECONDS = 25
ANSWER_SECONDS = 12  # for a look, which has a deadline of its own to meet
STALLED = "Ceph does not answer requests; look at `ceph status`"
_KEYRINGS = ("/etc/ceph/ceph.client.{user}.keyring", "/etc/ceph/ceph.keyring", "/etc/ceph/keyring")


def _look_up(pool: Any, image: str) -> Any:
    """None if libvirt or Ceph does not know it. A silent Ceph raises, as a refresh would then stop libvirt's pool."""
    began = time.monotonic()
    with suppress(libvirt.libvirtError):
        volume = pool.storageVolLookupByName(image)
        volume.info()  # asks Ceph
        return volume
    if time.monotonic() - began >= STALL_SECONDS:
        raise QuorateError(STALLED)
    return None


class CephPool(Store):
    """`source` is the `<source>` of libvirt's pool."""

    def __init__(self, connection: Connection, name: str, source: Element) -> None:
        self._connection, self._name, self._source = connection, name, source
        self._prefix = f"{PREFIX}{source.findtext('name')}/"
        self._user = attribute(source, "auth", "username")

    def fault(self) -> str | None:
        """libvirt goes on calling its pool active while Ceph is out of reach."""
        if not images.supports("rbd"):
            return "QEMU has no RBD driver there; install qemu-block-extra, or qemu-kvm-block-rbd"
        if not self._has_monitor():
            return "none of its Ceph monitors answers"
        pool = self._connection.storagePoolLookupByName(self._name)
        try:
            for image in pool.listVolumes()[:1]:
                _look_up(pool, image)
        except QuorateError as error:
            return str(error)
        return None

    def _has_monitor(self) -> bool:
        for host in self._source.findall("host"):
            for port in [host.attrib["port"]] if "port" in host.attrib else _MONITOR_PORTS:
                with suppress(OSError), socket.create_connection((host.get("name"), int(port)), _CONNECT_SECONDS):
                    return True
        return False

    @cached_property
    def _key(self) -> bytes | None:
        """In base64: libvirt's secret, or if that is private, the same user's key from a keyring."""
        uuid, usage = (attribute(self._source, "auth/secret", key) for key in ("uuid", "usage"))
        with suppress(libvirt.libvirtError):
            if uuid:
                return base64.b64encode(self._connection.secretLookupByUUIDString(uuid).value())
            if usage:
                kind = libvirt.VIR_SECRET_USAGE_TYPE_CEPH
                return base64.b64encode(self._connection.secretLookupByUsage(kind, usage).value())
        keyrings = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error):
            keyrings.read([path.format(user=self._user) for path in _KEYRINGS], encoding="utf-8")
            return keyrings.get(f"client.{self._user}", "key").encode()
        return None

    def why_no_copies(self) -> str | None:
        if not self._user or self._key:
            return None
        keyring = _KEYRINGS[0].format(user=self._user)
        return f"qemu-img has no key for pool {self._name}: libvirt's secret is private, and there is none in {keyring}"

    def new_disk(self, stem: str, kind: str) -> tuple[str, str]:
        return self._prefix + stem, "raw"

    def _volume(self, name: str) -> Any:
        """None if there is none. libvirt's list lacks what other hosts have made, and is slow to read again."""
        pool = self._connection.storagePoolLookupByName(self._name)
        if volume := _look_up(pool, name.removeprefix(self._prefix)):
            return volume
        pool.refresh()
        try:
            return pool.storageVolLookupByName(name.removeprefix(self._prefix))
        except libvirt.libvirtError as error:
            if error.get_error_code() != libvirt.VIR_ERR_NO_STORAGE_VOL:
                raise
        return None

    def _existing(self, name: str) -> Any:
        if volume := self._volume(name):
            return volume
        raise QuorateError(f"Ceph has no image {name.removeprefix(PREFIX)}")

    def create(self, name: str, kind: str, capacity: int) -> None:
        volume = Element("volume")
        add(volume, "name", name.removeprefix(self._prefix))
        add(volume, "capacity", capacity)
        add(add(volume, "target"), "format", type="raw")
        self._connection.storagePoolLookupByName(self._name).createXML(text_of(volume))

    def exists(self, name: str) -> bool:
        return self._volume(name) is not None

    def capacity(self, name: str, kind: str) -> int:
        return self._existing(name).info()[1]

    def grow(self, name: str, kind: str, capacity: int, in_use: bool) -> None:
        if not in_use and self.capacity(name, kind) < capacity:
            self._existing(name).resize(capacity)

    def remove(self, name: str) -> None:
        if volume := self._volume(name):
            volume.delete()

    def location(self, name: str) -> Location:
        # Port 0 lets librados try both of its protocols.
        servers = [{"host": host.get("name"), "port": host.get("port", "0")} for host in self._source.findall("host")]
        options: dict[str, object] = {"driver": "rbd", "pool": self._source.findtext("name"), "server": servers}
        options["image"] = name.removeprefix(self._prefix)
        options["auth-client-required"] = ["cephx" if self._user else "none"]
        secrets = {}
        if self._user:
            options["user"] = self._user
        if self._key:
            options["key-secret"] = secret_id = f"key-{self._name.encode().hex()}"
            secrets[secret_id] = self._key
        return Location("json:" + json.dumps({"file": options}), secrets)

    def add_source(self, disk: Element, name: str) -> None:
        disk.set("type", "network")
        source = add(disk, "source", protocol="rbd", name=name.removeprefix(PREFIX))
        source.extend(map(copy.deepcopy, self._source.findall("host")))
        for secret in self._source.findall("auth/secret"):
            add(add(source, "auth", username=self._user), "secret", type="ceph", **secret.attrib)
