"""What a host has that guests may need, each as `kind:value`."""

from __future__ import annotations

import errno
import os
import socket
import stat
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from ...host import machine
from . import portable, requirements, seed
from .connection import libvirt, listed
from .context import HostContext
from .definition import Definition
from .storage import access

_HUGE_PAGES = "/sys/kernel/mm/hugepages"


def of_host(context: HostContext) -> list[str]:
    """Bar its storage, and what it is asked about by name."""
    # The taps of guests come and go, and no guest needs another's.
    links = [name for name in machine.interfaces() if not name.startswith(("vnet", "macvtap"))]
    found = [*context.capabilities.offers(), *_networks(context), *(f"interface:{name}" for name in links)]
    found += [f"bridge:{name}" for name in links if machine.is_bridge(name)]
    found += [f"{kind}:{name}" for name in machine.ovs_bridges() for kind in ("bridge", "ovs_bridge")]
    secrets = listed(context.connection.listAllSecrets)
    found += [f"secret:{name}" for secret in secrets for name in (secret.UUIDString(), secret.usageID()) if name]
    found += [f"hugepages:{size}" for size, folder in _huge_pages().items() if _pages(folder, "nr")]
    found += [
        f"program:{name}" for name in ("qemu-img", "virt-install", "swtpm", "passt") if machine.find_program(name)
    ]
    return found + [seed.NEED] * bool(seed.find_writer())


def _networks(context: HostContext) -> Iterator[str]:
    for network in listed(context.connection.listAllNetworks):
        if network.isActive():
            yield f"network:{network.name()}"
            for group in ElementTree.fromstring(network.XMLDesc()).iterfind("portgroup"):
                yield f"portgroup:{group.get('name')} in network {network.name()}"


def meets(context: HostContext, need: str) -> bool:
    """For the kinds of which a host has too many to list."""
    kind, __, value = need.partition(":")
    if kind == "cpu" and value.isdigit():
        return any(context.connection.getCPUMap()[1][int(value) :][:1])
    if kind == "numa_node":
        return value in context.capabilities.numa_nodes
    if kind == "filter":
        return value in {one.name() for one in listed(context.connection.listAllNWFilters)}
    return kind == "path" and _has_path(context, value)


def _has_path(context: HostContext, path: str) -> bool:
    try:
        found = context.storage.find_image(path)
    except libvirt.libvirtError as error:
        raise OSError(errno.EIO, str(error)) from None
    if found and found.name.startswith("/") and stat.S_ISREG(access.attempt(os.stat, found.name).st_mode):
        access.attempt(access.open_and_close, found.name, os.O_RDONLY)
    return bool(found)


def _huge_pages() -> dict[str, str]:
    """The kernel's folder for each size that is mounted, since libvirt uses no other."""
    with open("/proc/meminfo", encoding="ascii") as file:
        default = next((line.split()[1] for line in file if line.startswith("Hugepagesize:")), None)
    with open("/proc/mounts", encoding="utf-8", errors="replace") as file:
        points = [fields[1] for fields in map(str.split, file) if fields[2] == "hugetlbfs"]
    sizes = {str(os.statvfs(point).f_bsize // 1024) for point in points if os.path.isdir(point)}
    found = {f"{size} KiB": f"{_HUGE_PAGES}/hugepages-{size}kB" for size in sizes}
    return {**found, "default": found.get(f"{default} KiB") or found[min(found)]} if found else {}


def _pages(folder: str, state: str) -> int:
    """How many there are (`nr`) or are `free`, with those that the kernel may add on demand."""

    def count(name: str) -> int:
        with open(f"{folder}/{name}_hugepages", encoding="ascii") as file:
            return int(file.read())

    spare = count("nr_overcommit") - count("surplus")
    return count(state) + spare - (count("resv") if state == "free" else 0)


def _huge_page_size(definition: Definition) -> str | None:
    """If pages of one size back all of its memory."""
    sizes, root = requirements.huge_page_sizes(definition.root), definition.root
    is_whole = root.find("memoryBacking/hugepages") is not None and root.find("memoryBacking//page[@nodeset]") is None
    return min(sizes) if is_whole and len(sizes) == 1 else None


def _fixed_screens(definition: Definition) -> list[Element]:
    return definition.devices("graphics[@autoport='no'][@port]")


def needs_room(definition: Definition) -> bool:
    return bool(_huge_page_size(definition) or _fixed_screens(definition))


def check_room(context: HostContext, definition: Definition) -> None:
    """For what other guests may have taken since the plan was made."""
    if size := _huge_page_size(definition):
        folder = _huge_pages().get(size)
        free_mb = _pages(folder, "free") * int(folder.rpartition("-")[2].removesuffix("kB")) // 1024 if folder else 0
        if free_mb < definition.max_memory_mb:
            raise QuorateError(
                f"{context.name} has {free_mb} MiB of huge pages free, and {definition.name} needs"
                f" {definition.max_memory_mb}; reserve more"
            )
    portable.listen_on(definition, machine.addresses())
    for screen in _fixed_screens(definition):
        if _is_taken(screen.get("listen", "127.0.0.1"), int(screen.attrib["port"])):
            raise QuorateError(
                f"port {screen.get('port')} is taken on {context.name}, and the screen of {definition.name} is fixed to"
                " it; give the screen autoport='yes'"
            )


def _is_taken(address: str, port: int) -> bool:
    try:
        socket.create_server((address, max(port, 0)), family=socket.getaddrinfo(address, None)[0][0]).close()
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False
