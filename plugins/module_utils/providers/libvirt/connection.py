"""libvirt's binding, which only hosts have, and connections through it."""

from __future__ import annotations

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from ...errors import MissingLibrary, QuorateError

try:
    import libvirt
except ImportError:
    libvirt = None

Connection = Any
Domain = Any


@contextmanager
def plain_errors(prefix: str = "libvirt") -> Iterator[None]:
    errors = (libvirt.libvirtError,) if libvirt else ()
    try:
        yield
    except errors as error:
        raise QuorateError(f"{prefix}: {' '.join(str(error).split())}") from None


def connect_here(uri: str, host: str) -> Connection:
    if not libvirt:
        raise MissingLibrary(
            "libvirt",
            f"The libvirt provider on {host}",
            f"install python3-libvirt there, or set ansible_python_interpreter to a Python that has it,"
            f" which {sys.executable} does not",
        )
    libvirt.registerErrorHandler(lambda context, error: None, None)  # or each one is printed too
    with plain_errors(f"libvirt does not answer at {uri}; start it, or set ansible_become or quorate_libvirt.uri"):
        connection = libvirt.open(uri)
    # Disks are made and removed by path, so libvirt and this process must see the same files.
    if urlsplit(uri).hostname and connection.getHostname().partition(".")[0] != socket.gethostname().partition(".")[0]:
        raise QuorateError(f"quorate_libvirt.uri leads to another machine than {host}; let Ansible connect to that one")
    return connection


def without_prompts(uri: str) -> str:
    parts = urlsplit(uri)
    if not parts.scheme.endswith("+ssh") or "no_tty=" in parts.query:
        return uri
    return f"{uri}{'&' if parts.query else '?'}no_tty=1"


@contextmanager
def unless_gone() -> Iterator[None]:
    """A guest may vanish between two calls, as when it has just migrated."""
    try:
        yield
    except libvirt.libvirtError as error:
        if error.get_error_code() != libvirt.VIR_ERR_NO_DOMAIN:
            raise


def is_active(domain: Domain) -> bool:
    with unless_gone():
        return bool(domain.isActive())
    return False


def listed(call: Any) -> list[Any]:
    """Networks, pools and secrets have drivers of their own, which a host need not have."""
    try:
        return call()
    except libvirt.libvirtError as error:
        if error.get_error_code() not in (libvirt.VIR_ERR_NO_SUPPORT, libvirt.VIR_ERR_SYSTEM_ERROR):
            raise
    return []
