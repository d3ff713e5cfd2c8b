"""Opens what a live move opens: the target's libvirt, and the port for the stream of memory."""

from __future__ import annotations

import os
import re
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

from ..errors import QuorateError
from ..providers.libvirt.connection import Connection, libvirt, plain_errors, without_prompts
from ..providers.libvirt.settings import route
from . import listener
from .context import context_of
from .protocol import Outcome, Trial

_QEMU_CONF = Path("/etc/libvirt/qemu.conf")


def listen(trial: Trial) -> Outcome:
    """For `lifetime` seconds at most."""
    with closing(context_of(trial).connection) as connection:
        uuid = _uuid_of(connection)
    port = listener.start(trial["host"], trial["run"], _ports(trial), trial["lifetime"])
    return {"listening": {"uuid": uuid, "port": port}}


def stop_listening(trial: Trial) -> Outcome:
    return {"intact": listener.stop(trial["host"], trial["run"])}


def _ports(trial: Trial) -> range:
    """Those of which libvirt would take the first that is free."""
    given = urlsplit(trial["settings"].get("migration_uri", ""))
    if given.scheme == "tcp" and given.port:
        return range(given.port, given.port + 1)
    ends = {"min": "49152", "max": "49215"}
    with suppress(FileNotFoundError, PermissionError):
        ends.update(
            re.findall(r"(?m)^\s*migration_port_(min|max)\s*=\s*(\d+)", _QEMU_CONF.read_text("utf-8", "replace"))
        )
    return range(int(ends["min"]), int(ends["max"]) + 1)


def connect(trial: Trial) -> Outcome:
    """To the `target`, which is `listening`."""
    target, own = trial["target"], _uuid_of(context_of(trial).connection)
    daemon, stream = route(target)
    os.environ.pop("SSH_AUTH_SOCK", None)  # libvirtd opens this connection, and has no forwarded agent
    with plain_errors(daemon), closing(libvirt.open(without_prompts(daemon))) as remote:
        found, hostname = _uuid_of(remote), remote.getHostname()
    if found != trial["listening"]["uuid"]:
        return {"fault": f"{daemon} leads to another machine, {hostname}"}
    if found == own:
        return {"fault": f"libvirt has the host UUID {own} on both, and takes them for one host", "part": "uuid"}
    if "tunnelled" in (*trial["settings"].get("migration_flags", ()), *target["settings"].get("migration_flags", ())):
        return {}
    address = urlsplit(stream or f"tcp://{hostname}")
    try:
        listener.call(address.hostname or "", trial["listening"]["port"], trial["run"], trial["seconds"] / 3)
    except QuorateError as error:
        return {"fault": str(error), "part": "stream"}
    if address.scheme == "rdma":
        return {"note": "The rdma addresses were tried with TCP, so RDMA itself is not proved."}
    return {}


def _uuid_of(connection: Connection) -> str:
    return ElementTree.fromstring(connection.getCapabilities()).findtext("host/uuid", "")
