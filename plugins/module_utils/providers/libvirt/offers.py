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
from . import huge_pages, portable, requirements, seed
from .connection import libvirt, listed
from .context import HostContext
from .definition import Definition
from .storage import access


def of_host(context: HostContext) -> list[str]:
    """Bar its storage, and what it is asked about by name."""
    # The taps of guests come and go, and no guest needs another's.
    links = [name for name in machine.interfaces() if not name.startswith(("vnet", "macvtap"))]
    found = [*context.capabilities.offers(), *_networks(context), *(f"interface:{name}" for name in links)]
    found += [f"bridge:{name}" for name in links if machine.is_bridge(name)]
    found += [f"{kind}:{name}" for name in machine.ovs_bridges() for kind in ("bridge", "ovs_bridge")]
    secrets = listed(context.connection.listAllSecrets)
    found += [f"secret:{name}" for secret in secrets for name in (secret.UUIDString(), secret.usageID()) if name]
    found += huge_pages.Pools().offers()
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


def _fixed_screens(definition: Definition) -> list[Element]:
    return definition.devices("graphics[@autoport='no'][@port]")


def needs_room(definition: Definition) -> bool:
    return bool(requirements.huge_page_sizes(definition.root) or _fixed_screens(definition))


def check_room(context: HostContext, definition: Definition) -> None:
    """For what other guests may have taken since the plan was made."""
    huge_pages.Pools().check_room(context.name, definition)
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
