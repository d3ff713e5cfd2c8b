"""Rewrites the parts of a definition that name things as only one host knows them."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element

from .definition import Definition, drop
from .storage import devices
from .storage.lvm import Volume
from .storage.pools import Disk, Pools

# Where QEMU listens: the element, and the attribute with the address.
_LISTENERS = (
    ("graphics", "listen"),
    ("graphics/listen[@type='address']", "address"),
    ("/source[@mode='bind']", "host"),
    ("interface[@type='server']/source", "address"),
    ("interface/source/local", "address"),
    ("interface/portForward", "address"),
)


def portable_path(disk: Disk, volumes: Mapping[str, Volume]) -> str | None:
    """The path under which other hosts find a shared block device. None if nothing tells which device it is."""
    return disk.path if not disk.path or disk.path in volumes else devices.portable_name(disk.path)


def name_devices_by_wwid(definition: Definition, pools: Pools, volumes: Mapping[str, Volume]) -> None:
    for disk in pools.disks(definition):
        path = portable_path(disk, volumes) if disk.shared and disk.block else None
        if path and path != disk.path:
            source = disk.element.findall("source")[0]
            kept = {key: value for key, value in source.items() if key in ("index", "startupPolicy")}
            source.attrib = {"dev": path, **kept}
            disk.element.set("type", "block")


def listeners(definition: Definition) -> Iterator[tuple[Element, str]]:
    return ((element, key) for path, key in _LISTENERS for element in definition.devices(path) if element.get(key))


def listen_on(definition: Definition, addresses: Iterable[str]) -> list[str]:
    """Have it listen on a host with these addresses, each with its prefix. Returns what the user should know."""
    own, notes = [ipaddress.ip_interface(address) for address in addresses], set()
    for element, key in listeners(definition):
        old = _resolved(element.attrib[key])
        if not old or old.is_loopback or old.is_unspecified or any(old == one.ip for one in own):
            continue
        new = next((str(one.ip) for one in own if old in one.network), None)
        if new is None:  # an address in another network could open an unguarded screen to others
            new = "127.0.0.1"
            notes.add(f"{definition.name} listened on {old}. Its new host is not in that network, so it is {new} now.")
        element.set(key, new)
    return sorted(notes)


def _resolved(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(OSError, UnicodeError, ValueError):
        return ipaddress.ip_address(socket.getaddrinfo(name, None)[0][4][0])
    return None


def flatten(definition: Definition, targets: Sequence[str]) -> None:
    """The copy of a disk holds all of its data, and has no backing file."""
    for disk in definition.devices("disk"):
        if any(target.get("dev") in targets for target in disk.iterfind("target")):
            drop(disk, "backingStore")
