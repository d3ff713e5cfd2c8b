"""Defines and starts the declared pools in libvirt, which starts them again at each boot."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..errors import QuorateError, present
from ..providers.libvirt.connection import Connection, libvirt, listed, plain_errors
from ..providers.libvirt.storage.mounts import mounts_here
from . import definitions
from .protocol import Pool, RbdPool

STORED = Path("/etc/libvirt/storage")


class HostPools:
    """Without a `connection`, libvirt or its binding is yet to be installed or started, and its files are read."""

    def __init__(self, connection: Connection | None) -> None:
        self._connection: Any = connection
        self._pools = {pool.name(): pool for pool in listed(connection.listAllStoragePools)} if connection else {}
        texts = [pool.XMLDesc() for pool in self._pools.values()]
        texts += [] if connection else [path.read_text("utf-8") for path in sorted(STORED.glob("*.xml"))]
        self._existing: dict[str, Element] = {
            root.findtext("name", ""): root for root in map(ElementTree.fromstring, texts)
        }

    def secret_uuids(self) -> dict[str, str]:
        return {name: uuid for name, root in self._existing.items() if (uuid := definitions.secret_uuid(root))}

    def lacks_rbd_driver(self) -> bool:
        if not self._connection:
            return False
        capabilities = ElementTree.fromstring(self._connection.getStoragePoolCapabilities())
        return capabilities.find("pool[@type='rbd'][@supported='yes']") is None

    def refusals(self, pools: Mapping[str, Pool]) -> list[str]:
        return [reason for name, pool in pools.items() if (reason := self._refusal(name, pool))]

    def _refusal(self, name: str, pool: Pool) -> str | None:
        if reason := definitions.difference(
            name, ElementTree.fromstring(definitions.pool_xml(name, pool)), self._existing
        ):
            return reason
        if pool["type"] == "nfs":
            return definitions.obstacle(name, pool, mounts_here())
        uuid = pool["secret_uuid"] or self.secret_uuids().get(name)
        secret = self._secret(uuid)
        if secret and self._holds_another_key(secret, pool) and not self._is_left_over(name, secret):
            return (
                f"libvirt's secret {uuid} holds another key than that of the pool {name}; correct the inventory, or"
                " set the new key with virsh secret-set-value"
            )
        return None

    def _secret(self, uuid: str | None) -> Any:
        secrets = listed(self._connection.listAllSecrets) if self._connection and uuid else []
        return next((secret for secret in secrets if secret.UUIDString() == uuid), None)

    def _holds_another_key(self, secret: Any, pool: RbdPool) -> bool:
        with suppress(libvirt.libvirtError):  # it is private, or has no value
            return secret.value() != base64.b64decode(present(pool["key"]))
        return False

    def _is_left_over(self, name: str, secret: Any) -> bool:
        """From a run that was killed before its pool had started."""
        return name not in self._existing and secret.usageID() == definitions.secret_usage(name)

    def set_up(self, name: str, pool: Pool, check: bool) -> Iterator[str]:
        if reason := self._refusal(name, pool):
            raise QuorateError(reason)
        with plain_errors(f"the pool {name} does not start"):
            if name not in self._existing:
                if not check:
                    self._create(name, pool)
                source = (
                    f"{pool['server']}:{pool['export']} on {pool['path']}" if pool["type"] == "nfs" else pool["pool"]
                )
                yield f"define and start the {pool['type'].upper()} pool {name} ({source})"
            elif name in self._pools:
                yield from self._revive(name, pool, check)

    def _create(self, name: str, pool: Pool) -> None:
        """It is defined only once it has started, so that a slip in the inventory leaves nothing behind."""
        secret = self._store_key(name, pool) if pool["type"] == "rbd" and self._needs_key(name, pool) else None
        folders = [Path(pool["path"]), *Path(pool["path"]).parents] if pool["type"] == "nfs" else []
        missing = [folder for folder in folders if not folder.exists()]
        for folder in reversed(missing):
            folder.mkdir()
        try:
            started = self._connection.storagePoolCreateXML(definitions.pool_xml(name, pool))
        except libvirt.libvirtError:
            if secret:
                secret.undefine()
            with suppress(OSError):
                for folder in missing:
                    folder.rmdir()
            raise
        self._connection.storagePoolDefineXML(started.XMLDesc()).setAutostart(1)

    def _needs_key(self, name: str, pool: RbdPool) -> bool:
        secret = self._secret(pool["secret_uuid"])
        return bool(pool["secret_uuid"]) and (not secret or self._is_left_over(name, secret))

    def _store_key(self, name: str, pool: RbdPool) -> Any:
        secret = self._connection.secretDefineXML(definitions.secret_xml(name, pool))
        secret.setValue(base64.b64decode(present(pool["key"])))
        return secret

    def _revive(self, name: str, pool: Pool, check: bool) -> Iterator[str]:
        found = self._pools[name]
        if pool["type"] == "rbd" and definitions.secret_uuid(self._existing[name]) and self._needs_key(name, pool):
            if not check:
                self._store_key(name, pool)
            yield f"give libvirt the key of the pool {name}"
        if not found.autostart():
            if not check:
                if not found.isPersistent():
                    self._connection.storagePoolDefineXML(found.XMLDesc())
                found.setAutostart(1)
            yield f"start the pool {name} at each boot"
        # libvirt does not notice when someone unmounts its pool.
        if not found.isActive() or (pool["type"] == "nfs" and not definitions.is_mounted(pool, mounts_here())):
            if not check:
                if found.isActive():
                    found.destroy()
                if pool["type"] == "nfs":
                    Path(pool["path"]).mkdir(parents=True, exist_ok=True)
                found.create()
            yield f"start the pool {name}"
