"""A guest as a whole."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ....host.protocol import Guest, Hardware, Keys
from ...comparison import Comparison
from .. import seed
from ..spec import options_in
from ..template import NETWORK_OPTIONS
from . import disks, nics


def compare(instance: Mapping[str, Any], earlier: Keys, guest: Guest, may_restart: bool) -> Comparison:
    found, hardware, spec = Comparison(), guest["hardware"], instance.get("spec", {})
    runs, built_with = guest["state"] == "running", earlier["spec"].get("virt_install_args", [])
    # The spec does not describe the devices that virt-install added, so they stay.
    options = set(options_in([*built_with, *spec.get("virt_install_args", ())]))
    disks.compare(found, instance, earlier, hardware, keeps_others="--disk" in options)
    if "nics" in spec:
        nics.compare(found, spec["nics"], guest, keeps_others=bool(options.intersection(NETWORK_OPTIONS)))
    added = sum(change["op"] in ("attach_disk", "attach_nic") for change in found.changes)
    if runs and hardware["free_ports"] is not None and added > hardware["free_ports"]:
        found.to_confirm.append(f"it has PCIe ports for {hardware['free_ports']} more devices, and so needs a restart")
    for key, limit in _other_limits(instance, hardware):
        if runs and not may_restart:
            found.unapplied.append(f"spec.{key} changes only with a restart, which quorate_confirm allows")
        else:
            found.changes.append({"op": "set_limits", "device": key, "words": f"set {key} to {limit}"})
    _compare_build(found, instance, built_with, guest)
    if hardware["unsaved"] and spec.keys() & {"disks", "nics"}:
        found.unapplied.append(
            f"only the running guest, or only its definition, has {', '.join(hardware['unsaved'])}; reboot it, or"
            " make the two agree with virsh"
        )
    if runs and any(change["op"].startswith("detach") for change in found.changes):
        found.to_confirm.append("it is restarted if it does not give that up")
        if guest.get("paused"):
            found.obstacles.append("it is paused, and cannot give up a device; resume it first")
    if found.changes and guest.get("saved_memory"):
        found.obstacles.append("it has a saved memory image, which fixes its devices; start it first")
    return found


def _other_limits(instance: Mapping[str, Any], hardware: Hardware) -> Iterator[tuple[str, int]]:
    for key, has in hardware["limits"].items():
        asked = instance.get("spec", {}).get(key)
        if asked and (limit := max(asked, instance[key.removeprefix("max_")])) != has:
            yield key, limit


def _compare_build(found: Comparison, instance: Mapping[str, Any], built_with: list[str], guest: Guest) -> None:
    """What is fixed when the guest is built."""
    hardware, spec = guest["hardware"], instance.get("spec", {})
    if spec.get("firmware", hardware["firmware"]) != hardware["firmware"]:
        found.unapplied.append(f"its firmware is {hardware['firmware']}, and its disk would not boot with another")
    if spec.get("virt_install_args", []) != built_with:
        found.unknown.append("spec.virt_install_args count only when a guest is created; use virt-xml")
    once = "cloud-init reads its data only at the first boot; change that inside the guest, or rebuild it"
    given, asked = hardware["address"], instance.get("address")
    if given and asked and given.partition("/")[0] != asked.partition("/")[0]:
        found.unapplied.append(f"it was built with the address {given}, and {once}")
    if "cloud_init" not in spec:
        return
    digest = None if spec["cloud_init"] is False else seed.digest(guest["uuid"], spec["cloud_init"])
    is_built_by_hand = not any(disk["made"] for disk in hardware["disks"][:1])
    if digest and not hardware["cloud_init"] and (hardware["seed"] or is_built_by_hand):
        found.unknown.append(f"spec.cloud_init may differ from the data of its build, and {once}")
    elif digest != hardware["cloud_init"] or bool(digest) != bool(hardware["seed"]):
        found.unapplied.append(f"spec.cloud_init differs from the data of its build, and {once}")


def spec_of(guest: Guest) -> Keys:
    hardware = guest["hardware"]
    spec: Keys = {"disks": disks.entries_of(hardware), "nics": nics.entries_of(hardware)}
    spec |= {"firmware": "uefi"} if hardware["firmware"] == "uefi" else {}
    sizes = {"max_vcpus": guest["vcpus"], "max_memory_mb": guest["memory_mb"]}
    spec |= {key: limit for key, limit in hardware["limits"].items() if limit > sizes[key]}
    return {key: value for key, value in spec.items() if value or (key == "nics" and not hardware["nics"])}
