"""Reads `quorate_pools`. No error shows a value that could be a Ceph key."""

from __future__ import annotations

import base64
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from itertools import permutations
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.prepare.protocol import Monitor, NfsPool, Pool, RbdPool
from ...module_utils.providers.libvirt.settings import absolute_path, pool_name
from ...module_utils.providers.libvirt.storage.mounts import lies_in

# The keys of each type: those that it needs, and those that it may have.
_KEYS = {
    "nfs": (("server", "export", "path"), ("options",)),
    "rbd": (("pool", "monitors"), ("user", "key", "secret_uuid")),
}
_CEPH_KEY = re.compile(r"A[Qg][A-Za-z0-9+/]{30,}")
_HOST = r"\w[\w.-]*"
_IPV6 = r"[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*"
_SERVER = re.compile(rf"({_HOST}|{_IPV6})|\[({_IPV6})\]", re.ASCII)
_WITH_PORT = re.compile(rf"({_HOST}|\[{_IPV6}\]):([0-9]+)", re.ASCII)
_AES_KEY_BYTES = 28


def read_pools(given: Any, path: str, folders: Mapping[str, str]) -> dict[str, Pool]:
    """`folders` are the host's `quorate_libvirt.pools`."""
    try:
        named = values.mapping(given, path)
        pools = {pool_name(name, path): _pool(keys, f"{path}.{name}") for name, keys in named.items()}
    except InputError as error:
        raise InputError(_masked(error.path), _masked(error.problem)) from None
    paths = {name: pool["path"] for name, pool in pools.items() if pool["type"] == "nfs"}
    for inner, outer in permutations(paths, 2):
        if lies_in(paths[inner], paths[outer]):
            raise InputError(
                f"{path}.{inner}.path", f"{paths[inner]} lies in the pool {outer}; give each its own folder"
            )
    for name in pools.keys() & folders.keys():
        if paths.get(name) != folders[name]:
            raise InputError(f"{path}.{name}", f"quorate_libvirt.pools puts it in {folders[name]}; remove it there")
    return pools


def _masked(text: str) -> str:
    """A key may stand in the wrong place, and a message may have cut it short."""
    return re.sub(r"A[Qg][A-D][A-Za-z0-9+/.]{5,}=*|[A-Za-z0-9+/.]{8,}==", "********", text)


def _pool(given: Any, path: str) -> Pool:
    keys = values.mapping(given, path)
    if values.is_empty(keys.get("type")):
        raise InputError(path, "it has no type; write type: nfs, or type: rbd")
    kind = values.choice(keys["type"], f"{path}.type", _KEYS)
    required, optional = _KEYS[kind]
    keys = values.keys(keys, path, ("type", *required, *optional))
    if missing := [key for key in required if key not in keys]:
        raise InputError(path, f"it has no {missing[0]}; a pool of the type {kind} needs {', '.join(required)}")
    return _nfs(keys, path) if kind == "nfs" else _rbd(keys, path)


def _nfs(keys: Mapping[str, Any], path: str) -> NfsPool:
    options = [
        values.text(option, f"{path}.options") for option in values.entries(keys.get("options"), f"{path}.options")
    ]
    options = [word.strip() for option in options for word in option.split(",") if word.strip()]
    for option in options:
        if not re.fullmatch(r"\w[\w.:=/@-]*", option):
            raise InputError(
                f"{path}.options", f"{values.shown(option)} is no mount option; write one such as vers=4.2"
            )
    return {
        "type": "nfs",
        "server": _server(keys["server"], f"{path}.server"),
        "export": absolute_path(keys["export"], f"{path}.export"),
        "path": absolute_path(keys["path"], f"{path}.path"),
        "options": options,
    }


def _server(value: Any, path: str) -> str:
    found = _SERVER.fullmatch(values.text(value, path).lower())
    if not found:
        raise InputError(path, f"{values.shown(value)} is not a host's name or address; write one such as 192.0.2.10")
    return found[1] or found[2]


def _monitor(value: Any, path: str) -> Monitor:
    found = _WITH_PORT.fullmatch(values.text(value, path).lower())
    if not found:
        return {"name": _server(value, path), "port": None}
    if not 0 < int(found[2]) < 65536:
        raise InputError(path, f"{values.shown(value)} has no valid port; write one from 1 to 65535, or none")
    return {"name": _server(found[1], path), "port": int(found[2])}


def _rbd(keys: Mapping[str, Any], path: str) -> RbdPool:
    monitors = [_monitor(one, f"{path}.monitors") for one in values.entries(keys["monitors"], f"{path}.monitors")]
    if not monitors:
        raise InputError(f"{path}.monitors", "names none; list the addresses of Ceph's monitors")
    has_login = bool(keys.keys() & {"user", "key", "secret_uuid"})
    if has_login and not keys.keys() >= {"user", "key"}:
        raise InputError(path, "cephx takes both user and key; give both, or for a Ceph without cephx, neither")
    for key in ("pool", "user"):
        if _CEPH_KEY.match(str(keys.get(key))):
            raise InputError(f"{path}.{key}", "holds a key; write its name here, and the key under key")
    return {
        "type": "rbd",
        "pool": values.name(keys["pool"], f"{path}.pool"),
        "monitors": monitors,
        "user": values.name(keys["user"], f"{path}.user").removeprefix("client.") if has_login else None,
        "key": _key(keys["key"], f"{path}.key") if has_login else None,
        "secret_uuid": _uuid(keys["secret_uuid"], f"{path}.secret_uuid") if "secret_uuid" in keys else None,
    }


def _key(value: Any, path: str) -> str:
    with suppress(ValueError):
        if isinstance(value, str) and len(base64.b64decode(value.strip(), validate=True)) >= _AES_KEY_BYTES:
            return value.strip()
    raise InputError(path, "is not a Ceph key; give what `ceph auth get-key client.USER` prints")


def _uuid(value: Any, path: str) -> str:
    try:
        return str(uuid.UUID(values.text(value, path)))
    except ValueError:
        raise InputError(
            path, f"{values.shown(value)} is not a UUID; take it from virsh secret-list, or leave it out"
        ) from None
