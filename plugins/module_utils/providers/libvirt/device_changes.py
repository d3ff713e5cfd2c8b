"""Attaches, changes and detaches a guest's disks and NICs, as the controller has chosen them."""

from __future__ import annotations

import re
import time
from functools import cached_property
from xml.etree.ElementTree import Element

from ...errors import QuorateError, present
from ...host import machine
from ...host.protocol import DeviceChange, Order
from . import disks, power, template
from .connection import Domain, libvirt
from .context import HostContext, current, stored
from .definition import Definition, attribute, text_of
from .disk_builder import DiskBuilder

DETACH_SECONDS = 30
_NOT_LIVE = re.compile(
    r"No more available PCI slots|hotplug|hot unplug|cannot be (de|a)t?tached|unable to change", re.I
)


def _find(definition: Definition, change: DeviceChange) -> Element | None:
    kind, *name = ("disk", "target", "dev") if change["op"].endswith("disk") else ("interface", "mac", "address")
    return next((one for one in definition.devices(kind) if attribute(one, *name) == change["device"]), None)


class DeviceChanges:
    """A disk is listed for removal before it is made or detached, so `tidy` removes it unless the guest has it."""

    def __init__(self, context: HostContext, domain: Domain, order: Order) -> None:
        self._context, self._domain, self._order = context, domain, order
        changes = sorted(order.get("devices", ()), key=lambda change: not change["op"].startswith("detach"))
        self._growths = [change for change in changes if change["op"] == "grow_disk"]
        self._due = [change for change in changes if change["op"] != "grow_disk"]
        self._is_needed = bool(self._due)
        self._elements: dict[str, Element] = {}
        self._detached: list[str] = []
        if self._is_needed:
            context.remove_listed(order["uuid"])  # an unfinished move may have listed disks that were not made for it
            definition = stored(domain)
            if any(change["op"].endswith("disk") for change in self._due):
                power.update_metadata(domain, disks.as_they_count(definition, context.pools.disks(definition)))

    @cached_property
    def _builder(self) -> DiskBuilder:
        return DiskBuilder(self._context, self._order, self._order["instance"].get("storage", "local"))

    def change_live(self) -> str | None:
        """Says why the changes that are left need a restart."""
        while self._due:
            try:
                obstacle = self._make_live(self._due[0])
            except libvirt.libvirtError as error:
                if not _NOT_LIVE.search(str(error)):
                    raise
                obstacle = f"libvirt cannot {self._due[0]['words']} while it runs ({error})"
            if obstacle:
                return obstacle
            self._due.pop(0)
        return None

    def _make_live(self, change: DeviceChange) -> str | None:
        domain, op = self._domain, change["op"]
        if op == "set_limits":
            return f"spec.{change['device']} changes only with one"
        live, config = libvirt.VIR_DOMAIN_AFFECT_LIVE, libvirt.VIR_DOMAIN_AFFECT_CONFIG * domain.isPersistent()
        if op.startswith("attach"):
            domain.attachDeviceFlags(text_of(self._new_element(change)), live | config)
            return None
        if op == "detach_disk":
            self._let_go(change)
        # The definition comes second, so that it keeps a device which the guest does not give up.
        for flag, read in ((live, current), (config, stored)):
            element = _find(read(domain), change)
            if flag and element is not None and op == "reconnect_nic":
                template.connect_nic(element, change["spec"], machine.ovs_bridges())
                domain.updateDeviceFlags(text_of(element), flag)
            elif flag and element is not None:
                domain.detachDeviceFlags(text_of(element), flag)
                if flag == live and not self._is_given_up(change):
                    return f"it does not give up {change['device']} while it runs"
        return None

    def _is_given_up(self, change: DeviceChange) -> bool:
        deadline = time.monotonic() + min(DETACH_SECONDS, self._context.timeout)
        while _find(current(self._domain), change) is not None:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.2)
        return True

    def change_in(self, definition: Definition) -> None:
        """Makes the changes that are left, for its next start."""
        for change in self._due:
            if change["op"].startswith("attach"):
                definition.part("devices").append(self._new_element(change))
            elif change["op"] != "set_limits" and (element := _find(definition, change)) is not None:
                if change["op"] == "detach_disk":
                    self._let_go(change)
                if change["op"] == "reconnect_nic":
                    template.connect_nic(element, change["spec"], machine.ovs_bridges())
                else:
                    definition.part("devices").remove(element)
        if self._due:
            metadata = stored(self._domain).metadata
            definition.update_metadata({"made": metadata.get("made", []), "counted": metadata.get("counted", [])})

    def _new_element(self, change: DeviceChange) -> Element:
        device, entry = change["device"], change["spec"]
        if change["op"] == "attach_nic":
            return template.nic_element(entry, machine.ovs_bridges())
        if device not in self._elements:
            self._elements[device] = self._builder.further(entry, f"-{device}")
            metadata = stored(self._domain).metadata
            made = dict.fromkeys([*metadata.get("made", ()), *self._builder.made])
            counted = [target for target in metadata.get("counted", ()) if target != device]
            power.update_metadata(self._domain, {"made": list(made), "counted": counted})
        return self._elements[device]

    def _let_go(self, change: DeviceChange) -> None:
        definition = current(self._domain)
        attached = self._context.pools.disks(definition)
        names = [disk.name for disk in attached if disk.target == change["device"] and disk.name]
        self._context.list_for_removal(self._order["uuid"], set(names) & set(disks.removable(definition, attached)))
        self._detached += names

    def tidy(self) -> list[str]:
        """Returns the detached disks that stay on the host."""
        if not self._is_needed:
            return []
        context, definition = self._context, stored(self._domain)
        context.remove_listed(self._order["uuid"])
        attached = context.pools.disks(definition)
        names, metadata = {disk.name for disk in attached}, definition.metadata
        gone = {*self._detached, *self._builder.made} - names
        if gone:
            made = [name for name in metadata.get("made", ()) if name not in gone]
            counted = [disk.target for disk in attached if disk.target in metadata.get("counted", ())]
            power.update_metadata(self._domain, {"made": made, "counted": counted})
        return sorted(filter(context.storage.exists, gone))

    def grow(self) -> None:
        context, domain = self._context, self._domain
        attached = {disk.target: disk for disk in context.pools.disks(current(domain))} if self._growths else {}
        for change in self._growths:
            if not (disk := attached.get(change["device"])):
                raise QuorateError(f"{domain.name()} does not run with a disk {change['device']}; run the job again")
            capacity, in_use = disks.capacity_of(context, domain, disk), bool(domain.isActive())
            if obstacle := disks.why_no_growth(context, disk, capacity):
                raise QuorateError(f"the disk {disk.target} of {domain.name()} cannot grow: {obstacle}")
            if capacity > change["capacity"]:
                raise QuorateError(f"the disk {disk.target} of {domain.name()} is larger, and a disk never shrinks")
            present(context.storage.store_of_disk(disk)).grow(
                present(disk.name), disk.format, change["capacity"], in_use
            )
            if in_use:
                domain.blockResize(disk.target, change["capacity"], libvirt.VIR_DOMAIN_BLOCK_RESIZE_BYTES)
