"""Writes a new guest's definition. Users' text enters it as XML nodes, never as markup or as options."""

from __future__ import annotations

import hashlib
import string
from collections.abc import Collection, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from .capabilities import Capabilities
from .definition import Definition, add, attribute, drop
from .spec import options_in
from .storage.base import Store

_PLAIN = """<domain>
  <os><type>hvm</type><boot dev='hd'/></os>
  <clock offset='utc'/>
  <devices>
    <controller type='usb' model='none'/>
    <console type='pty'/>
    <channel type='unix'><target type='virtio' name='org.qemu.guest_agent.0'/></channel>
    <memballoon model='virtio'/>
    <rng model='virtio'><backend model='random'>/dev/urandom</backend></rng>
  </devices>
</domain>"""

NETWORK_OPTIONS = ("-w", "--network", "--nonetworks", "-b", "--bridge")
SPARE_PORTS = 4
_OS_OPTIONS = ("--osinfo", "--os-variant")


def plain(capabilities: Capabilities) -> Definition:
    definition = Definition(_PLAIN)
    definition.root.set("type", capabilities.hypervisor)
    kind = definition.root.findall("os/type")[0]
    kind.set("arch", capabilities.arch)
    if capabilities.machine:
        kind.set("machine", capabilities.machine)
    if capabilities.cpu_mode:
        add(definition.root, "cpu", mode=capabilities.cpu_mode)
    if capabilities.arch == "x86_64":
        add(definition.part("features"), "acpi")
        add(definition.part("features"), "apic")
        add(add(definition.part("devices"), "video"), "model", type="vga")  # some boot loaders hang without one
    return definition


def add_spare_ports(definition: Definition) -> None:
    """On PCIe, each device takes a port, and no port can be added while the guest runs. libvirt would spare one."""
    if attribute(definition.root, "os/type", "machine") in ("q35", "virt"):
        taken = sum(len(definition.devices(kind)) for kind in ("disk", "interface", "channel", "memballoon", "rng"))
        for model in ("pcie-root", *["pcie-root-port"] * (taken + SPARE_PORTS)):
            add(definition.part("devices"), "controller", type="pci", model=model)


def virt_install_command(
    uri: str, uuid: str, machine_type: str | None, sizes: tuple[int, int], arguments: list[str]
) -> list[str]:
    """`sizes` are the most vCPUs and MiB. Given no disk, it makes no file and defines no pool."""
    defaults = {
        _OS_OPTIONS: ["--os-variant", "generic"],
        (*_OS_OPTIONS, "--machine", "--arch"): ["--machine", machine_type] if machine_type else [],
        ("--disk", "--nodisks"): ["--disk", "none"],
        NETWORK_OPTIONS: ["--network", "none"],
        ("--graphics", "--nographics", "--vnc"): ["--graphics", "none"],
        ("--boot",): ["--boot", "hd"],
        ("--import",): ["--import"],
    }
    given = set(options_in(arguments))
    command = ["virt-install", "--connect", uri, "--print-xml", "--dry-run", "--check", "all=off"]
    command += ["--name", uuid, "--vcpus", str(sizes[0]), "--memory", str(sizes[1])]
    return (
        command
        + [word for options, words in defaults.items() if not given & set(options) for word in words]
        + arguments
    )


def identify(definition: Definition, name: str, uuid: str) -> None:
    definition.part("name").text = name
    definition.part("uuid").text = uuid


def use_uefi(definition: Definition) -> None:
    system = definition.part("os")
    if system.find("loader") is None and not system.get("firmware"):
        system.set("firmware", "efi")
        # With no keys enrolled, signed and unsigned images both boot.
        add(add(system, "firmware"), "feature", name="enrolled-keys", enabled="no")
    if definition.root.find("features/acpi") is None:
        add(definition.part("features"), "acpi")


def keep_variables_in(definition: Definition, path: str) -> None:
    system = definition.part("os")
    if system.find("loader") is None:  # libvirt 8.0 and older drop the path without it
        add(system, "loader")
    add(system, "nvram", path)


def firmware_only(definition: Definition, variables: str) -> Definition:
    """A small guest with no devices, for which libvirt chooses the same firmware."""
    bare = Definition(str(definition))
    drop(bare.root, *{child.tag for child in bare.root} - {"os", "features", "cpu"})
    drop(bare.part("os"), "kernel", "initrd", "cmdline", "smbios")
    for cpu in bare.root.findall("cpu"):
        drop(cpu, "topology", "numa")
    add(bare.root, "name", f"quorate-firmware-{definition.uuid}")
    add(bare.root, "memory", 128, unit="MiB")
    bare.part("devices").extend(definition.devices("emulator"))
    keep_variables_in(bare, variables)
    return bare


def take_disks(definition: Definition) -> list[Element]:
    """Remove those that virt-install added, so that the root disk comes first and boots."""
    disks = definition.devices("disk")
    drop(definition.part("devices"), "disk")
    return disks


def put_back(definition: Definition, disks: list[Element]) -> None:
    for disk in disks:
        for target in disk.findall("target[@bus='virtio']"):
            target.set("dev", "")
        add_disk(definition, disk)


def _free_target(definition: Definition, reserved: Collection[str] = ()) -> str:
    taken = {attribute(disk, "target", "dev") for disk in definition.devices("disk")}.union(reserved)
    for letter in string.ascii_lowercase:
        if f"vd{letter}" not in taken:
            return f"vd{letter}"
    raise QuorateError(f"{definition.name} has over 26 disks; give it fewer")


def add_disk(definition: Definition, disk: Element, reserved: Collection[str] = ()) -> None:
    """One with no target gets the first that is neither taken nor `reserved`."""
    for target in disk.findall("target[@dev='']"):
        target.set("dev", _free_target(definition, reserved))
    definition.part("devices").append(disk)


def disk_element(store: Store | None, name: str, kind: str, *flags: str, target: str = "") -> Element:
    """`flags` are such as `readonly`."""
    disk = Element("disk", device="disk")
    add(disk, "driver", name="qemu")
    add(disk, "target", dev=target, bus="virtio")
    point_disk(disk, store, name, kind)
    for flag in flags:
        add(disk, flag)
    return disk


def point_disk(disk: Element, store: Store | None, name: str, kind: str) -> None:
    """A disk with no store is a block device."""
    drop(disk, "source", "backingStore", "auth", "encryption")
    if store:
        store.add_source(disk, name)
    else:
        disk.set("type", "block")
        add(disk, "source", dev=name)
    disk.findall("driver")[0].set("type", kind)


def bypass_cache(disk: Element) -> None:
    """libvirt calls a live move unsafe while a host caches a shared disk."""
    disk.findall("driver")[0].set("cache", "none")


def draw_mac(uuid: str, number: int) -> str:
    """From the UUID, so that a guest that is created again keeps its DHCP leases."""
    return "52:54:" + hashlib.sha256(f"{uuid}/{number}".encode()).digest()[:4].hex(":")


def nic_element(nic: Mapping[str, Any], ovs_bridges: Collection[str]) -> Element:
    element = Element("interface")
    add(element, "mac", address=nic["mac"])
    add(element, "model", type=nic.get("model", "virtio"))
    connect_nic(element, nic, ovs_bridges)
    return element


def connect_nic(element: Element, nic: Mapping[str, Any], ovs_bridges: Collection[str]) -> None:
    kind = "bridge" if "bridge" in nic else "network"
    drop(element, "source", "virtualport")
    element.set("type", kind)
    add(element, "source", **{kind: nic[kind]})
    if nic.get("bridge") in ovs_bridges:
        add(element, "virtualport", type="openvswitch")


def add_nic(definition: Definition, nic: Mapping[str, Any], ovs_bridges: Collection[str] = ()) -> None:
    mac = draw_mac(definition.uuid, len(definition.devices("interface")))
    definition.part("devices").append(nic_element({"mac": mac, **nic}, ovs_bridges))
