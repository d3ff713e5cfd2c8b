"""libvirt's daemons, and what the host's boot and security need beside them. Each function yields its changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from .. import files
from ..errors import QuorateError
from ..services import shell, units
from ..trials import boot

_MONOLITHIC = "libvirtd"
_MODULAR = ("virtqemud", "virtstoraged", "virtsecretd", "virtnetworkd", "virtnodedevd", "virtnwfilterd")
_STORAGE = (_MONOLITHIC, "virtstoraged")
_AT_BOOT = (*_STORAGE, "virtqemud")  # they autostart pools and guests; the others may wait for a call to their socket
_AFTER_NETWORK = b"""# From quorate.cluster.prepare. libvirt tries only once to start a pool at boot.
[Unit]
Wants=network-online.target
After=network-online.target
"""
_MIGRATION_PORTS = "49152-49215/tcp"


class Unit(NamedTuple):
    exists: bool = False
    enabled: bool = False
    active: bool = False


def read_units() -> dict[str, Unit]:
    names = [f"{daemon}.{kind}" for daemon in (_MONOLITHIC, *_MODULAR) for kind in ("service", "socket")]
    shown = units.systemctl("show", "--property=LoadState,UnitFileState,ActiveState", *names).check()
    states = [dict(line.split("=", 1) for line in block.splitlines()) for block in shown.strip().split("\n\n")]
    return {
        name: Unit(
            one["LoadState"] != "not-found", one.get("UnitFileState") == "enabled", one["ActiveState"] == "active"
        )
        for name, one in zip(names, states)
    }


def daemons(found: Mapping[str, Unit]) -> tuple[str, ...]:
    """Starting the modular daemons would stop libvirtd, so a host that uses that keeps it."""
    in_use = any(found[name].enabled or found[name].active for name in ("libvirtd.service", "libvirtd.socket"))
    return _MODULAR if found["virtqemud.service"].exists and not in_use else (_MONOLITHIC,)


def _storage_daemon(found: Mapping[str, Unit]) -> str:
    return next(f"{daemon}.service" for daemon in daemons(found) if daemon in _STORAGE)


def to_enable(found: Mapping[str, Unit]) -> list[str]:
    """A daemon ends when it is idle, so one whose socket listens counts as running."""
    names = []
    for daemon in daemons(found):
        service, socket = f"{daemon}.service", f"{daemon}.socket"
        name = service if daemon in _AT_BOOT else socket
        if not (found[name].enabled and (found[service].active or found[socket].active)):
            names.append(name)
    return names


def start_libvirt(found: Mapping[str, Unit], check: bool, seconds: float) -> Iterator[str]:
    if names := to_enable(found):
        if not check:
            units.systemctl("enable", "--now", *names, timeout=seconds).check()
        yield f"enable and start {', '.join(names)}"


def load_drivers(found: Mapping[str, Unit], check: bool, seconds: float) -> Iterator[str]:
    """Guests run on through the restart."""
    if not check:
        units.systemctl("restart", _storage_daemon(found), timeout=seconds).check()
    yield f"restart {_storage_daemon(found)}, so that it loads its RBD driver"


def wait_for_network_at_boot(found: Mapping[str, Unit], check: bool) -> Iterator[str]:
    path = Path(units.FOLDER, f"{_storage_daemon(found)}.d", "quorate-pools.conf")
    if path.exists() and path.read_bytes() == _AFTER_NETWORK:
        return
    if not check:
        path.parent.mkdir(exist_ok=True)
        files.replace(str(path), _AFTER_NETWORK, 0o644)
        units.systemctl("daemon-reload").check()
    yield f"let {_storage_daemon(found)} wait for the network at boot"


def start_no_guests_at_boot(settings: str, check: bool, seconds: float) -> Iterator[str]:
    """The service itself is left alone: to stop or restart it would shut the running guests down."""
    if not boot.why_it_starts_guests(seconds):
        return
    if not check:
        with open(settings, "a", encoding="utf-8") as file:
            file.write(
                "\n# From quorate.cluster.prepare. By the next boot, a guest may run elsewhere.\nON_BOOT=ignore\n"
            )
        if fault := boot.why_it_starts_guests(seconds):
            raise QuorateError(f"libvirt-guests does not heed {settings}: {fault}; disable that service")
    yield f"set ON_BOOT=ignore in {settings}"


def let_qemu_use_nfs(check: bool, seconds: float) -> Iterator[str]:
    if shell.find("getsebool") and shell.run(["getsebool", "virt_use_nfs"], seconds).output.strip().endswith("off"):
        if not check:
            shell.run(["setsebool", "-P", "virt_use_nfs", "on"], seconds).check()
        yield "switch SELinux's virt_use_nfs on"


def firewall_notes(seconds: float) -> list[str]:
    """A migration's stream asks for no password, so whom to open its ports to is the administrator's choice."""
    if units.show("firewalld.service", "ActiveState") != "active":
        return []
    if _MIGRATION_PORTS.partition("/")[0] in shell.run(["firewall-cmd", "--list-all-zones"], seconds).output:
        return []
    command = f"firewall-cmd --permanent --zone=ZONE --add-port={_MIGRATION_PORTS}; firewall-cmd --reload"
    return [f"firewalld runs, and no zone names the ports of migration. Open them to the other hosts: {command}"]
