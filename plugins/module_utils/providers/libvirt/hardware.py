"""Describes a guest's disks, NICs and firmware, for the controller to compare with its `spec`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from xml.etree.ElementTree import Element

from ...host.protocol import DiskReport, Hardware, Keys
from . import disks
from .connection import Domain
from .context import HostContext
from .definition import Definition, attribute
from .mobility import Mobility, allocated, inflates
from .snapshots import Snapshot
from .storage import images
from .storage.host import real_name
from .storage.pools import Disk


def describe(
    context: HostContext,
    domain: Domain,
    now: Mobility,
    later: Mobility,
    sizes: Mapping[str, int],
    snapshots: list[Snapshot],
) -> Hardware:
    """`later` is of its next start. `sizes` are those of the disks that it writes now."""
    running, stored, metadata = now.definition, later.definition, later.definition.metadata
    every = list({disk.target: disk for disk in (*later.disks, *now.disks)}.values())
    reporter = _DiskReporter(context, domain, now, sizes)
    seed = next((disk for disk in every if disk.name and disk.name == metadata.get("seed")), None)
    nics = {attribute(nic, "mac", "address"): nic for one in (running, stored) for nic in one.devices("interface")}
    devices = [
        {
            *(disk.target for disk in one.disks if disk.writable),
            *(mac.attrib["address"] for mac in one.definition.devices("interface/mac")),
        }
        for one in (now, later)
    ]
    return {
        "unsaved": sorted(devices[0] ^ devices[1]),
        "disks": list(map(reporter.report, disks.writable_disks(running, every))),
        "seed": reporter.report(seed) if seed else None,
        "targets": sorted({target.attrib["dev"] for one in (running, stored) for target in one.devices("disk/target")}),
        "nics": [_nic(mac, nic) for mac, nic in nics.items()],
        "firmware": "uefi" if stored.nvram else "bios",
        "variables": stored.nvram,
        "limits": {
            "max_vcpus": stored.max_vcpus,
            **({"max_memory_mb": stored.max_memory_mb} if stored.has_balloon else {}),
        },
        "free_ports": _free_ports(running),
        "address": metadata.get("address"),
        "cloud_init": metadata.get("cloud_init"),
        "no_disk_move": why_no_disk_move(domain, now, later, snapshots),
    }


def why_no_disk_move(domain: Domain, now: Mobility, later: Mobility, snapshots: list[Snapshot]) -> str | None:
    if snapshots:
        return "it has snapshots or backup checkpoints, which the copies would lack; delete them first"
    if now is later and domain.hasManagedSaveImage():
        return "it has a saved memory image, which names its disks; start it first"
    if now.definition.devices("disk/mirror"):
        return "a copy or merge of a disk of it is under way; let that end first"
    written = [{(disk.target, disk.name) for disk in one.disks if disk.writable} for one in (now, later)]
    return "it runs with other disks than its definition has; reboot it first" if written[0] != written[1] else None


class _DiskReporter:
    def __init__(self, context: HostContext, domain: Domain, now: Mobility, sizes: Mapping[str, int]) -> None:
        self._context, self._domain, self._sizes, self._metadata = context, domain, sizes, now.definition.metadata
        self._counted = {disk.target for disk in disks.counted_disks(now.definition, now.disks)}
        self._runs = "id" in now.definition.root.attrib

    def report(self, disk: Disk) -> DiskReport:
        context = self._context
        capacity = self._sizes.get(disk.target) or disks.capacity_of(context, self._domain, disk)
        chain = images.backing_chain(disk.path, disk.format) if disk.path else []
        own = [disk.name, real_name(disk.name)] if disk.name else []
        former = [name for one in (*own, *chain) for name in (self._metadata.get("former") or {}).get(one, ())]
        return {
            "target": disk.target,
            "names": list(dict.fromkeys([*own, *chain, *former])),
            "format": disk.format if disk.path and not disk.block else None,
            "capacity": capacity,
            "space": self._space(disk, capacity),
            "storage": disk.shared.name if disk.shared and all(map(context.pools.sharing, chain)) else "local",
            "counted": disk.target in self._counted,
            "made": disk.name in self._metadata.get("made", ()),
            "shareable": disk.is_shareable,
            "no_growth": disks.why_no_growth(context, disk, capacity),
            "no_copy": disks.why_no_copy(context, disk, capacity, self._runs),
        }

    def _space(self, disk: Disk, capacity: int) -> int:
        with suppress(OSError):
            if disk.path and not disk.block and not (self._runs and inflates(disk)):
                return allocated(disk.path, disk.format, capacity)
        return capacity


def _nic(mac: str, element: Element) -> Keys:
    kind = "network" if attribute(element, "source", "network") else element.get("type", "")
    link = {kind: attribute(element, "source", kind)} if kind in ("bridge", "network") else {}
    return {
        key: value for key, value in {**link, "mac": mac, "model": attribute(element, "model", "type")}.items() if value
    }


def _free_ports(definition: Definition) -> int | None:
    if not definition.devices("controller[@model='pcie-root']"):
        return None
    taken = {int(address.attrib["bus"], 0) for address in definition.devices("*/address[@type='pci'][@bus]")}
    ports = definition.devices("controller[@model='pcie-root-port']")
    return sum(
        int(port.attrib["index"]) not in taken and attribute(port, "target", "hotplug") != "off" for port in ports
    )
