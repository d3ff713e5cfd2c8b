"""Reads `quorate_libvirt`, and works out from it how one host reaches another."""

from __future__ import annotations

import posixpath
import socket
from collections.abc import Callable, Collection
from typing import Any, TypedDict, cast
from urllib.parse import urlsplit

from ... import values
from ...errors import InputError
from ...host.protocol import Route

DEFAULT_URI = "qemu:///system"
DEFAULT_SHUTDOWN_TIMEOUT = 120

# virsh's name of each flag, and libvirt's. None: every move that needs it has it anyway.
MIGRATION_FLAGS = {
    "abort-on-error": "ABORT_ON_ERROR",
    "auto-converge": "AUTO_CONVERGE",
    "change-protection": "CHANGE_PROTECTION",
    "compressed": "COMPRESSED",
    "copy-storage-synchronous-writes": "NON_SHARED_SYNCHRONOUS_WRITES",
    "parallel": "PARALLEL",
    "rdma-pin-all": "RDMA_PIN_ALL",
    "tls": "TLS",
    "tunnelled": "TUNNELLED",
    "unsafe": "UNSAFE",
    "zerocopy": "ZEROCOPY",
    **dict.fromkeys(("live", "p2p", "persistent", "undefinesource", "copy-storage-all", "verbose")),
}
# libvirt or QEMU refuses these together.
_CLASHES = (("tunnelled", "parallel"), ("parallel", "compressed"))
_USABLE_FLAGS = "migration_flags:that libvirt can use together"


class Settings(TypedDict, total=False):
    uri: str
    migration_uri: str
    migration_flags: list[str]
    pools: dict[str, str]
    local_pool: str
    shutdown_timeout: float


def read_settings(given: object, path: str) -> Settings:
    readers: dict[str, Callable[[Any, str], Any]] = {
        "uri": _uri,
        "migration_uri": _migration_uri,
        "migration_flags": _flags,
        "pools": _pools,
        "local_pool": values.name,
        "shutdown_timeout": values.number,
    }
    known = values.keys(given, path, readers)
    return cast(Settings, {key: readers[key](value, f"{path}.{key}") for key, value in known.items()})


def absolute_path(value: Any, path: str) -> str:
    text = values.text(value, path)
    if not text.startswith("/") or not text.isprintable():
        raise InputError(path, f"{values.shown(text)} is not an absolute path; write one, such as /srv/images")
    return posixpath.normpath(text)


def _uri(value: Any, path: str) -> str:
    uri = values.text(value, path)
    try:
        sound = "://" in uri and uri.isprintable() and urlsplit(uri).scheme
    except ValueError:
        sound = False
    if not sound:
        raise InputError(path, f"{values.shown(uri)} is not a URI; write one such as qemu+ssh://kvm1/system")
    return uri


def _migration_uri(value: Any, path: str) -> str:
    uri = _uri(value, path)
    if not uri.startswith(("qemu", "tcp:", "rdma:")):
        raise InputError(path, f"{values.shown(uri)} is neither libvirt's URI, qemu+ssh://kvm1/system, nor tcp://kvm1")
    return uri


def _flags(value: Any, path: str) -> list[str]:
    typed = [word for entry in values.entries(value, path) for word in values.text(entry, path).split()]
    return sorted({values.choice(word.lstrip("-"), path, MIGRATION_FLAGS) for word in typed})


def pool_name(value: Any, path: str) -> str:
    name = values.name(value, path)
    if name == "local":
        raise InputError(path, '"local" stands for the disks that no other host reaches; give the pool another name')
    return name


def _pools(value: Any, path: str) -> dict[str, str]:
    pools = {pool_name(name, path): folder for name, folder in values.mapping(value, path).items()}
    return {name: absolute_path(folder, f"{path}.{name}") for name, folder in pools.items()}


def excluded_flags(flags: Collection[str], copies_disks: bool) -> dict[str, str]:
    """The flags that a live move with these may not have, each with what excludes it."""
    excluded = {one: other for pair in _CLASHES for one, other in (pair, pair[::-1]) if other in flags}
    return {**excluded, "tunnelled": "local disks"} if copies_disks else excluded


def why_flags_clash(flags: Collection[str], copies_disks: bool) -> str | None:
    for flag, other in excluded_flags(flags, copies_disks).items():
        if flag in flags:
            return f"libvirt cannot use {flag} with {other}; take {flag} out of quorate_libvirt.migration_flags"
    if "zerocopy" in flags and "parallel" not in flags:
        return "libvirt cannot use zerocopy without parallel; add that to quorate_libvirt.migration_flags"
    return None


def without_flag_need(flag: str) -> str:
    return f"migration_flags:without {flag}"


def flag_needs(flags: Collection[str], copies_disks: bool) -> list[str]:
    """What a live move from a host with these flags asks of the target's."""
    return sorted([_USABLE_FLAGS, *map(without_flag_need, excluded_flags(flags, copies_disks))])


def flag_offers(flags: Collection[str]) -> list[str]:
    absent = sorted({flag for pair in _CLASHES for flag in pair}.difference(flags))
    return [*map(without_flag_need, absent), *[_USABLE_FLAGS] * (not why_flags_clash(flags, copies_disks=False))]


def route(target: Route) -> tuple[str, str | None]:
    """The URI of the target's libvirt, and that of the stream of memory and disks (None: libvirt's choice)."""
    settings = target.get("settings") or {}
    given = settings.get("migration_uri", "")
    stream = given if given and not given.startswith("qemu") else None
    own = settings.get("uri", DEFAULT_URI)
    if given and not stream:
        daemon = given
    elif urlsplit(own).hostname not in (None, "localhost"):
        daemon = own
    else:
        known_as = (target["name"], target.get("address"), urlsplit(given).hostname)
        host = next((name for name in known_as if name and _resolves(name)), target["name"])
        daemon = f"qemu+ssh://{_bracketed(host)}{urlsplit(own).path}"
    # Left to itself libvirt streams to the name that the target calls itself, which others often cannot resolve.
    reached = urlsplit(daemon).hostname or ""
    return daemon, stream or (f"tcp://{_bracketed(reached)}" if _resolves(reached) else None)


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _resolves(host: str | None) -> bool:
    try:
        return bool(host and socket.getaddrinfo(host, None))
    except (OSError, UnicodeError):
        return False
