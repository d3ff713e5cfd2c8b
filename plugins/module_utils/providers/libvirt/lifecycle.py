"""Creates, restarts, rebuilds and deletes guests."""

from __future__ import annotations

import os
from xml.etree import ElementTree

from ...errors import QuorateError
from ...host import machine
from ...values import GIB
from ..base import Details, Order
from . import addressing, images, power, resizing, spec, template
from .capabilities import Capabilities
from .connection import Domain, listed
from .definition import Definition, attribute
from .mobility import Mobility
from .observation import capacity_of, counted_disks
from .site import Site, stored
from .workshop import Workshop


def create(site: Site, order: Order) -> None:
    try:
        if domain := site.find(order["uuid"]):
            power.take_up(site, domain, order)
            return
        site.check_name_is_free(order["name"], order["uuid"])
        definition = _build(site, order)
        state = filter(None, (definition.nvram, definition.tpm_folder))
        site.scrap(order["uuid"], [path for path in state if not os.path.exists(path)])
        power.establish(site, definition, order)
    finally:
        site.sweep(order["uuid"])


def _build(site: Site, order: Order) -> Definition:
    shop = Workshop(site, order, order["instance"].get("storage") or "local")
    capabilities, arguments = Capabilities(site.connection), shop.spec.get("virt_install_args", [])
    if arguments:
        vcpus, memory_mb = (shop.spec.get(f"max_{key}", shop.instance[key]) for key in ("vcpus", "memory_mb"))
        command = template.virt_install_command(
            site.uri, order["uuid"], capabilities.machine, (vcpus, memory_mb), arguments
        )
        definition = Definition(machine.run(command, site.timeout))
    else:
        definition = template.plain(capabilities)
    template.identify(definition, order["name"], order["uuid"])
    resizing.set_sizes(definition, shop.instance, shop.spec)
    if shop.spec.get("firmware") == "uefi":
        # Beside shared disks, the variables outlive their host.
        template.use_uefi(definition, shop.reserve("-vars.fd") if shop.shared else None)
    chosen = "nics" in shop.spec or set(spec.options_in(arguments)) & set(template.NETWORK_OPTIONS)
    for nic in shop.spec.get("nics", ()) if chosen else _default_nics(site, shop):
        template.add_nic(definition, nic)
    _add_disks(site, shop, definition)
    shop.add_seed(definition)
    definition.annotate(made=shop.made)
    return definition


def _default_nics(site: Site, shop: Workshop) -> list[dict[str, str]]:
    bridges = {cidr: link for cidr, link in machine.networks().items() if machine.is_bridge(link)}
    virtual = {
        network.name(): attribute(ElementTree.fromstring(network.XMLDesc()), "bridge", "name")
        for network in listed(site.connection.listAllNetworks)
        if network.isActive()
    }
    return addressing.default_nics(shop.instance, bridges, virtual)


def _add_disks(site: Site, shop: Workshop, definition: Definition) -> None:
    disks: list[tuple[str, str, bool]] = []
    total = shop.instance.get("disk_gb") or 0
    if total or shop.instance.get("image"):
        disks.append((*shop.root(total and (total - spec.further_gb(shop.spec)) * GIB), False))
    for number, disk in enumerate(shop.spec.get("disks", ()), start=1):
        if "path" in disk:
            found = disk["path"], disk.get("format") or images.inspect(disk["path"], site.timeout)[0]
        else:
            found = shop.blank(f"-{number}", disk.get("format", "qcow2"), disk["size_gb"] * GIB)
        disks.append((*found, disk.get("shareable", False)))
    further = template.take_disks(definition)
    for path, kind, shareable in disks:
        element = template.add_disk(definition, path, kind, *["shareable"] * shareable)
        if site.pools.sharing(path) and images.takes_direct_io(path):
            template.bypass_cache(element)
    template.put_back(definition, further)


def restart(site: Site, order: Order) -> None:
    domain = site.find(order["uuid"])
    if domain and domain.isActive():
        power.take_up(site, domain, order)
        return
    definition = Definition(order["definition"])
    if definition.uuid != order["uuid"]:
        raise QuorateError(f"the kept definition of {order['name']} is another guest's; run quorate.cluster.adopt")
    _check_disks_are_here(site, order["name"], Mobility(definition, site.pools, {}))
    if domain and domain.hasManagedSaveImage():  # older than its disks, which it would corrupt
        domain.managedSaveRemove()
    definition.relock_screens()
    power.establish(site, definition, order)


def _check_disks_are_here(site: Site, name: str, mobility: Mobility) -> None:
    refusal = f"{name} cannot start on {site.name}: its disk"
    for path in (*(disk.path or disk.target for disk in mobility.local), *mobility.local_bases):
        raise QuorateError(
            f"{refusal} {path} lies in no shared pool there; if it does, name the pool in quorate_libvirt.pools"
        )
    # A guest that arrives stopped would not notice.
    for disk in mobility.disks:
        if disk.writable and disk.path and not disk.block and not os.path.exists(disk.path):
            raise QuorateError(f"{refusal} {disk.path} is missing there; mount its pool")


def rebuild(site: Site, order: Order) -> Details:
    domain = site.get(order)
    site.sweep(order["uuid"])  # an unfinished move may have listed disks that were not made for it
    old, was_running = stored(domain, secrets=True), domain.isActive()
    if order.get("mark") and old.note.get("mark") == order["mark"]:  # the mark is written with the new disk
        return {}
    if domain.snapshotNum():
        raise QuorateError(f"{order['name']} has snapshots of its root disk; delete them with virsh snapshot-delete")
    try:
        new = _rebuilt(site, domain, order)
        site.scrap(order["uuid"], _removable(site, old))
        _end(site, domain, gently=len([disk for disk in site.pools.disks(old) if disk.writable]) > 1)
        if domain.hasManagedSaveImage():
            domain.managedSaveRemove()
        resizing.redefine(site, old, new, was_running)
        power.mark(site, domain, order)
    finally:
        site.sweep(order["uuid"])
    replaced = {disk.path for disk in site.pools.disks(old)} - {disk.path for disk in site.pools.disks(new)}
    return {"kept_disks": [path for path in replaced if path and os.path.exists(path)]}


def _rebuilt(site: Site, domain: Domain, order: Order) -> Definition:
    """With a new root disk and seed. Its other disks, MACs, UEFI variables and TPM stay."""
    definition = stored(domain, secrets=True)
    disks, note = site.pools.disks(definition), definition.note
    root = next((disk for disk in disks if disk.writable), None)
    if not root or not order["instance"].get("image"):
        raise QuorateError(f"{order['name']} cannot be rebuilt without an image and a root disk")
    shop = Workshop(site, order, root.shared.name if root.shared else "local")
    others = [disk for disk in counted_disks(definition, disks) if disk is not root]
    asked = (shop.instance.get("disk_gb") or 0) * GIB - sum(capacity_of(domain, disk) for disk in others)
    shareable = root.element.find("shareable") is not None
    path, kind = shop.root(max(asked, capacity_of(domain, root)), "raw" if shareable else "qcow2")
    template.point_disk(root.element, path, kind)
    for disk in disks:
        if disk.path and disk.path == note.get("seed"):
            definition.part("devices").remove(disk.element)
    shop.add_seed(definition)
    resizing.set_sizes(definition, shop.instance, shop.spec)
    still_made = [path for path in note.get("made", ()) if path not in (root.path, note.get("seed"))]
    definition.annotate(made=shop.made + still_made, counted=[disk.target for disk in others], mark=order.get("mark"))
    return definition


def delete(site: Site, order: Order) -> Details:
    kept = []
    if domain := site.find(order["uuid"]):
        site.sweep(order["uuid"])  # an unfinished move may have listed disks that were not made for it
        definition = stored(domain)
        ours = [*_removable(site, definition), *filter(None, (definition.nvram, definition.tpm_folder))]
        disks = [disk for disk in site.pools.disks(definition) if disk.writable and disk.path not in ours]
        kept = [disk.path or attribute(disk.element, "source", "name") or disk.target for disk in disks]
        site.scrap(order["uuid"], ours)
        try:
            _end(site, domain, gently=bool(kept))
            power.undefine(domain)
        except Exception:
            site.sweep(order["uuid"])  # it lives on, and may leave this host
            raise
    site.forget("departures", order["uuid"])
    return {"kept_disks": kept + site.sweep(order["uuid"])}


def _removable(site: Site, definition: Definition) -> list[str]:
    """The disks that were made for it and are still its alone. A guest on another host may use a shareable one."""
    disks = site.pools.disks(definition)
    spared = {disk.path for disk in disks[1:] if disk.shared and disk.element.find("shareable") is not None}
    attached = {disk.path for disk in disks}
    return [path for path in definition.note.get("made", ()) if path in attached - spared]


def _end(site: Site, domain: Domain, gently: bool) -> None:
    """A clean shutdown is worth waiting for only if a disk outlives it."""
    if gently or not domain.isPersistent():
        power.stop(site, domain)
    else:
        power.switch_off(domain)
