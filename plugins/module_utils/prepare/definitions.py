"""A declared pool as libvirt's XML, and whether a host's own pools and folders leave room for it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from ..providers.libvirt.definition import add, attribute, text_of
from ..providers.libvirt.storage.mounts import Mount, lies_in
from .protocol import NfsPool, Pool, RbdPool

_FS = "{http://libvirt.org/schemas/storagepool/fs/1.0}"


def pool_xml(name: str, pool: Pool) -> str:
    root = Element("pool", type="netfs" if pool["type"] == "nfs" else "rbd")
    add(root, "name", name)
    source = add(root, "source")
    if pool["type"] == "nfs":
        add(source, "host", name=pool["server"])
        add(source, "dir", path=pool["export"])
        add(source, "format", type="nfs")
        add(add(root, "target"), "path", pool["path"])
        if pool["options"]:
            options = add(root, f"{_FS}mount_opts")
            for option in pool["options"]:
                add(options, f"{_FS}option", name=option)
    else:
        add(source, "name", pool["pool"])
        for monitor in pool["monitors"]:
            add(source, "host", **{key: value for key, value in monitor.items() if value})
        if pool["user"]:
            add(add(source, "auth", type="ceph", username=pool["user"]), "secret", uuid=pool["secret_uuid"] or "")
    return text_of(root)


def secret_usage(name: str) -> str:
    return f"quorate pool {name}"


def secret_xml(name: str, pool: RbdPool) -> str:
    """Not private, as qemu-img needs the key to copy an image into the pool."""
    root = Element("secret", ephemeral="no", private="no")
    add(root, "uuid", pool["secret_uuid"])
    add(add(root, "usage", type="ceph"), "name", secret_usage(name))
    return text_of(root)


def secret_uuid(definition: Element) -> str:
    return attribute(definition, "source/auth/secret", "uuid")


def _folder(definition: Element) -> str:
    path = definition.findtext("target/path")
    return os.path.normpath(path) if path else ""


def _facts(definition: Element) -> dict[str, str]:
    """What makes two pools the same, under the keys of quorate_pools."""
    kind, hosts = definition.get("type", ""), definition.findall("source/host")
    servers = sorted(":".join(filter(None, (host.get("name", "").lower(), host.get("port")))) for host in hosts)
    if kind == "rbd":
        return {
            "type": kind,
            "pool": definition.findtext("source/name", ""),
            "monitors": ", ".join(servers),
            "user": attribute(definition, "source/auth", "username"),
            "secret_uuid": secret_uuid(definition),
        }
    options = [option.get("name", "") for option in definition.iter(f"{_FS}option")]
    options += [f"vers={protocol.get('ver')}" for protocol in definition.findall("source/protocol")]
    is_nfs = kind == "netfs" and attribute(definition, "source/format", "type") in ("nfs", "auto", "")
    return {
        "type": "nfs" if is_nfs else kind,
        "server": ", ".join(servers),
        "export": os.path.normpath(attribute(definition, "source/dir", "path")),
        "path": _folder(definition),
        "options": ",".join(sorted(options)),
    }


def difference(name: str, wanted: Element, existing: Mapping[str, Element]) -> str | None:
    """Why libvirt's `existing` pools cannot stay as they are beside the `wanted` one."""
    declared = _facts(wanted)
    if name in existing:
        found = _facts(existing[name])
        for key, value in declared.items():
            if found[key] != value and (value or key not in ("options", "secret_uuid")):
                return (
                    f"libvirt's pool {name} has the {key} {found[key] or 'none'}, and quorate_pools says"
                    f" {value or 'none'}; correct the inventory, or remove that pool once no guest uses it"
                )
        return None
    source = ("type", "server", "export", "pool", "monitors")
    for other, definition in existing.items():
        if all(_facts(definition).get(key) == declared.get(key) for key in source):
            return f"the storage of the pool {name} is libvirt's pool {other} already; use that name in quorate_pools"
        if _folder(wanted) and _folder(definition) and lies_in(_folder(definition), _folder(wanted)):
            return f"the pool {name} would hide libvirt's pool {other} in {_folder(definition)}; give it another path"
    return None


def is_mounted(pool: NfsPool, mounts: Mapping[str, Mount]) -> bool:
    mount = mounts.get(pool["path"])
    return bool(mount and mount.mounted and _is_of(pool, mount))


def _is_of(pool: NfsPool, mount: Mount) -> bool:
    server, __, export = mount.source.partition(":/")
    return (server.strip("[]").lower(), os.path.normpath(f"/{export}")) == (pool["server"].lower(), pool["export"])


def obstacle(name: str, pool: NfsPool, mounts: Mapping[str, Mount]) -> str | None:
    """Why the export cannot be mounted in its folder."""
    path = pool["path"]
    mount = mounts.get(path)
    if mount and not _is_of(pool, mount):
        how = "is mounted on" if mount.mounted else "is in /etc/fstab for"
        return (
            f"{mount.source} {how} {path}, the path of the pool {name}; correct the inventory, or choose another path"
        )
    if mount and mount.mounted:
        return None
    if (real := os.path.realpath(path)) != path:
        return f"the path {path} of the pool {name} leads through a link; write {real}"
    if os.path.exists(path) and not os.path.isdir(path):
        return f"the path {path} of the pool {name} is no folder; choose another path"
    if os.path.isdir(path) and (held := sorted(os.listdir(path))):
        return (
            f"the pool {name} would hide what lies in {path}, such as {held[0]}; move that away, or choose another path"
        )
    return None
