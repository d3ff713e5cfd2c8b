"""Creates, rebuilds and deletes guests."""

from __future__ import annotations

from xml.etree import ElementTree

from ...errors import QuorateError
from ...host import machine
from ...values import GIB
from ..base import Details, Order
from . import addressing, power, resizing, spec, template
from .connection import Domain, listed
from .definition import Definition, attribute
from .disks import capacity_of, counted_disks, why_no_rebuild
from .site import Site, stored
from .storage import access, images
from .storage.images import Location
from .workshop import NewDisk, Workshop


def create(site: Site, order: Order) -> None:
    try:
        if domain := site.find(order["uuid"]):
            power.take_up(site, domain, order)
            return
        site.check_name_is_free(order["name"], order["uuid"])
        definition = _build(site, order)
        state = filter(None, (definition.nvram, definition.tpm_folder))
        site.scrap(order["uuid"], [path for path in state if not access.exists(path)])
        power.establish(site, definition, order)
    finally:
        site.sweep(order["uuid"])


def _build(site: Site, order: Order) -> Definition:
    shop = Workshop(site, order, order["instance"].get("storage") or "local")
    capabilities, arguments = site.capabilities, shop.spec.get("virt_install_args", [])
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
        template.use_uefi(definition)
        if definition.root.find("os/nvram") is None and (path := shop.shared_variables(definition)):
            template.keep_variables_in(definition, path)
    chosen = "nics" in shop.spec or set(spec.options_in(arguments)) & set(template.NETWORK_OPTIONS)
    ovs_bridges = machine.ovs_bridges()
    for nic in shop.spec.get("nics", ()) if chosen else _default_nics(site, shop, ovs_bridges):
        template.add_nic(definition, nic, ovs_bridges)
    _add_disks(site, shop, definition)
    shop.add_seed(definition)
    shop.end_unreadable_chains(definition)
    definition.annotate(made=shop.made)
    return definition


def _default_nics(site: Site, shop: Workshop, ovs_bridges: list[str]) -> list[dict[str, str]]:
    bridges = {
        cidr: link for cidr, link in machine.networks().items() if machine.is_bridge(link) or link in ovs_bridges
    }
    virtual = {
        network.name(): attribute(ElementTree.fromstring(network.XMLDesc()), "bridge", "name")
        for network in listed(site.connection.listAllNetworks)
        if network.isActive()
    }
    return addressing.default_nics(shop.instance, bridges, virtual)


def _add_disks(site: Site, shop: Workshop, definition: Definition) -> None:
    disks: list[tuple[NewDisk, bool]] = []
    total = shop.instance.get("disk_gb") or 0
    if total or shop.instance.get("image"):
        disks.append((shop.root(total and (total - spec.further_gb(shop.spec)) * GIB), False))
    for number, disk in enumerate(shop.spec.get("disks", ()), start=1):
        if "path" in disk:
            kind = disk.get("format") or images.inspect(Location(disk["path"]), site.timeout)[0]
            found = NewDisk(site.storage.store_of(disk["path"]), disk["path"], kind)
        else:
            found = shop.blank(f"-{number}", disk.get("format", "qcow2"), disk["size_gb"] * GIB)
        disks.append((found, disk.get("shareable", False)))
    further = template.take_disks(definition)
    for found, shareable in disks:
        element = template.add_disk(definition, *found, *["shareable"] * shareable)
        if found.name.startswith("/") and site.pools.sharing(found.name) and images.takes_direct_io(found.name):
            template.bypass_cache(element)
    template.put_back(definition, further)


def rebuild(site: Site, order: Order) -> Details:
    domain = site.get(order)
    site.sweep(order["uuid"])  # an unfinished move may have listed disks that were not made for it
    old, was_running = stored(domain, secrets=True), domain.isActive()
    if order.get("mark") and old.note.get("mark") == order["mark"]:  # the mark is written with the new disk
        return {}
    has_image = order["instance"].get("image")
    if obstacle := why_no_rebuild(site, domain, site.pools.disks(old)) if has_image else "it has no image":
        raise QuorateError(f"{order['name']} cannot be rebuilt: {obstacle}")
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
    replaced = {disk.name for disk in site.pools.disks(old)} - {disk.name for disk in site.pools.disks(new)}
    return {"kept_disks": [name for name in replaced if name and site.storage.exists(name)]}


def _rebuilt(site: Site, domain: Domain, order: Order) -> Definition:
    """With a new root disk and seed. Its other disks, MACs, UEFI variables and TPM stay."""
    definition = stored(domain, secrets=True)
    disks, note = site.pools.disks(definition), definition.note
    root = next(disk for disk in disks if disk.writable)
    shop = Workshop(site, order, root.shared.name if root.shared else "local")
    others = [disk for disk in counted_disks(definition, disks) if disk is not root]
    asked = (shop.instance.get("disk_gb") or 0) * GIB - sum(capacity_of(site, domain, disk) for disk in others)
    shareable = root.element.find("shareable") is not None
    new_root = shop.root(max(asked, capacity_of(site, domain, root)), "raw" if shareable else "qcow2")
    template.point_disk(root.element, *new_root)
    for disk in disks:
        if disk.name and disk.name == note.get("seed"):
            definition.part("devices").remove(disk.element)
    shop.add_seed(definition)
    shop.end_unreadable_chains(definition)
    resizing.set_sizes(definition, shop.instance, shop.spec)
    still_made = [name for name in note.get("made", ()) if name not in (root.name, note.get("seed"))]
    definition.annotate(made=shop.made + still_made, counted=[disk.target for disk in others], mark=order.get("mark"))
    return definition


def delete(site: Site, order: Order) -> Details:
    kept = []
    if domain := site.find(order["uuid"]):
        site.sweep(order["uuid"])  # an unfinished move may have listed disks that were not made for it
        definition = stored(domain)
        state = filter(None, (definition.nvram, definition.tpm_folder))
        ours = [*_removable(site, definition), *state]
        disks = [disk for disk in site.pools.disks(definition) if disk.writable and disk.name not in ours]
        kept = [disk.name or attribute(disk.element, "source", "name") or disk.target for disk in disks]
        kept += [definition.tpm_state] if definition.tpm_state and not definition.tpm_folder else []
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
    spared = {disk.name for disk in disks[1:] if disk.shared and disk.element.find("shareable") is not None}
    attached = {disk.name for disk in disks}
    return [name for name in definition.note.get("made", ()) if name in attached - spared]


def _end(site: Site, domain: Domain, gently: bool) -> None:
    """A clean shutdown is worth waiting for only if a disk outlives it."""
    if gently or not domain.isPersistent():
        power.stop(site, domain)
    else:
        power.switch_off(domain)
