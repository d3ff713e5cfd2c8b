"""Creates, rebuilds and deletes guests."""

from __future__ import annotations

from xml.etree import ElementTree

from ...errors import QuorateError
from ...host import machine
from ...host.protocol import Details, Order
from ...values import GIB
from . import addressing, power, resizing, spec, template
from .connection import Domain, listed
from .context import HostContext, stored
from .definition import Definition, attribute
from .disk_builder import DiskBuilder, end_unreadable_chain
from .disks import capacity_of, counted_disks, removable, why_no_rebuild, writable_disks
from .storage import access


def create(context: HostContext, order: Order) -> None:
    try:
        if domain := context.find(order["uuid"]):
            power.set_up(context, domain, order)
            return
        context.check_name_is_free(order["name"], order["uuid"])
        definition = _build(context, order)
        state = filter(None, (definition.nvram, definition.tpm_folder))
        context.list_for_removal(order["uuid"], [path for path in state if not access.exists(path)])
        power.define_and_set_up(context, definition, order)
    finally:
        context.remove_listed(order["uuid"])


def _build(context: HostContext, order: Order) -> Definition:
    builder = DiskBuilder(context, order, order["instance"].get("storage") or "local")
    capabilities, arguments = context.capabilities, builder.spec.get("virt_install_args", [])
    if arguments:
        vcpus, memory_mb = (builder.spec.get(f"max_{key}", builder.instance[key]) for key in ("vcpus", "memory_mb"))
        command = template.virt_install_command(
            context.uri, order["uuid"], capabilities.machine, (vcpus, memory_mb), arguments
        )
        definition = Definition(machine.run(command, context.timeout))
    else:
        definition = template.plain(capabilities)
    template.identify(definition, order["name"], order["uuid"])
    resizing.set_sizes(definition, builder.instance, builder.spec)
    if builder.spec.get("firmware") == "uefi":
        template.use_uefi(definition)
        if definition.root.find("os/nvram") is None and (path := builder.shared_variables(definition)):
            template.keep_variables_in(definition, path)
    chosen = "nics" in builder.spec or set(spec.options_in(arguments)) & set(template.NETWORK_OPTIONS)
    ovs_bridges = machine.ovs_bridges()
    for nic in builder.spec.get("nics", ()) if chosen else _default_nics(context, builder, ovs_bridges):
        template.add_nic(definition, nic, ovs_bridges)
    _add_disks(builder, definition)
    builder.add_seed(definition)
    if not arguments:  # virt-install adds its own
        template.add_spare_ports(definition)
    definition.update_metadata({"made": builder.made})
    return definition


def _default_nics(context: HostContext, builder: DiskBuilder, ovs_bridges: list[str]) -> list[dict[str, str]]:
    bridges = {
        cidr: link for cidr, link in machine.networks().items() if machine.is_bridge(link) or link in ovs_bridges
    }
    virtual = {
        network.name(): attribute(ElementTree.fromstring(network.XMLDesc()), "bridge", "name")
        for network in listed(context.connection.listAllNetworks)
        if network.isActive()
    }
    return addressing.default_nics(builder.instance, bridges, virtual)


def _add_disks(builder: DiskBuilder, definition: Definition) -> None:
    disks, entries = [], builder.spec.get("disks", ())
    total = builder.instance.get("disk_gb") or 0
    if total or builder.instance.get("image"):
        disks.append(builder.element(builder.root(total and (total - spec.further_gb(builder.spec)) * GIB)))
    disks += [builder.further(entry, f"-{number}") for number, entry in enumerate(entries, start=1)]
    others = template.take_disks(definition)
    for disk in disks:
        template.add_disk(definition, disk, reserved=[entry["target"] for entry in entries if "target" in entry])
    template.put_back(definition, others)


def rebuild(context: HostContext, order: Order) -> Details:
    domain = context.get(order)
    context.remove_listed(order["uuid"])  # an unfinished move may have listed disks that were not made for it
    old, was_running = stored(domain, secrets=True), domain.isActive()
    if order.get("mark") and old.metadata.get("mark") == order["mark"]:  # the mark is written with the new disk
        return {}
    has_image, disks = order["instance"].get("image"), context.pools.disks(old)
    if obstacle := why_no_rebuild(context, domain, old, disks) if has_image else "it has no image":
        raise QuorateError(f"{order['name']} cannot be rebuilt: {obstacle}")
    try:
        new = _rebuilt(context, domain, order)
        context.list_for_removal(order["uuid"], removable(old, disks))
        _end(context, domain, gently=len(writable_disks(old, disks)) > 1)
        if domain.hasManagedSaveImage():
            domain.managedSaveRemove()
        resizing.redefine(context, old, new, was_running)
        power.mark(context, domain, order)
    finally:
        context.remove_listed(order["uuid"])
    replaced = {disk.name for disk in disks} - {disk.name for disk in context.pools.disks(new)}
    return {"kept_disks": [name for name in replaced if name and context.storage.exists(name)]}


def _rebuilt(context: HostContext, domain: Domain, order: Order) -> Definition:
    """With a new root disk and seed. Its other disks, MACs, UEFI variables and TPM stay."""
    definition = stored(domain, secrets=True)
    disks, metadata = context.pools.disks(definition), definition.metadata
    root = writable_disks(definition, disks)[0]
    builder = DiskBuilder(context, order, root.shared.name if root.shared else "local")
    others = [disk for disk in counted_disks(definition, disks) if disk is not root]
    asked = (builder.instance.get("disk_gb") or 0) * GIB - sum(capacity_of(context, domain, disk) for disk in others)
    new_root = builder.root(max(asked, capacity_of(context, domain, root)), "raw" if root.is_shareable else "qcow2")
    template.point_disk(root.element, *new_root)
    end_unreadable_chain(root.element, new_root.name)
    for disk in disks:
        if disk.name and disk.name == metadata.get("seed"):
            definition.part("devices").remove(disk.element)
    builder.add_seed(definition)
    resizing.set_sizes(definition, builder.instance, builder.spec)
    still_made = [name for name in metadata.get("made", ()) if name not in (root.name, metadata.get("seed"))]
    definition.update_metadata(
        {"made": builder.made + still_made, "counted": [disk.target for disk in others], "mark": order.get("mark")}
    )
    return definition


def delete(context: HostContext, order: Order) -> Details:
    kept = []
    if domain := context.find(order["uuid"]):
        context.remove_listed(order["uuid"])  # an unfinished move may have listed disks that were not made for it
        definition = stored(domain)
        state = filter(None, (definition.nvram, definition.tpm_folder))
        ours = [*removable(definition, context.pools.disks(definition)), *state]
        disks = [disk for disk in context.pools.disks(definition) if disk.writable and disk.name not in ours]
        kept = [disk.name or attribute(disk.element, "source", "name") or disk.target for disk in disks]
        kept += [definition.tpm_state] if definition.tpm_state and not definition.tpm_folder else []
        context.list_for_removal(order["uuid"], ours)
        try:
            _end(context, domain, gently=bool(kept))
            power.undefine(domain)
        except Exception:
            context.remove_listed(order["uuid"])  # it lives on, and may leave this host
            raise
    context.outgoing.remove(order["uuid"])
    return {"kept_disks": kept + context.remove_listed(order["uuid"])}


def _end(context: HostContext, domain: Domain, gently: bool) -> None:
    """A clean shutdown is worth waiting for only if a disk outlives it."""
    if gently or not domain.isPersistent():
        power.stop(context, domain)
    else:
        power.switch_off(domain)
