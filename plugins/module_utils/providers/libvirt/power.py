"""Starts, stops, marks and undefines guests."""

from __future__ import annotations

import time
from contextlib import suppress
from xml.etree.ElementTree import Element

from ...errors import Refusal
from ...host import machine
from ...host.protocol import Order
from . import portable, snapshots, states
from .connection import Domain, is_active, libvirt, unless_gone
from .context import HostContext, stored
from .definition import NAMESPACE, PREFIX, Definition, text_of
from .formats import GuestMetadata
from .settings import DEFAULT_SHUTDOWN_TIMEOUT
from .storage import access

_ASK_AGAIN_AFTER = 5  # a guest that is still booting misses the first request
_RELAPSE_SECONDS = 2


def start(context: HostContext, domain: Domain) -> None:
    state, reason = domain.state()
    if not domain.isActive():
        context.storage.activate(context.pools.disks(stored(domain)))
        domain.create()
    elif state == libvirt.VIR_DOMAIN_PAUSED and reason != libvirt.VIR_DOMAIN_PAUSED_USER:
        domain.resume()


def revive(context: HostContext, domain: Domain) -> None:
    """For a guest that has its QEMU and does nothing. A fault that is still there stops it again at once."""
    before = states.condition(domain)
    if before is None or before["state"] == "stopped":
        start(context, domain)
        return
    if before["state"] == "panicked":
        stop(context, domain)
        start(context, domain)
    elif before["state"] == "suspended":
        domain.pMWakeup()
    else:
        domain.resume()
    time.sleep(0 if before["reason"] == "user" else _RELAPSE_SECONDS)
    if (after := states.condition(domain)) and after["state"] == "panicked":
        raise Refusal("it was booted anew, and has panicked again; look at its console")
    if after and after["reason"] == "ioerror":
        cause = after.get("detail") or "a disk fails"
        raise Refusal(f"it was resumed, and an I/O error has paused it again ({cause}); repair its storage first")


def stop(context: HostContext, domain: Domain) -> None:
    if not domain.isPersistent():  # or it would vanish
        context.define(stored(domain, secrets=True))
    seconds = min(context.timeout, context.settings.get("shutdown_timeout", DEFAULT_SHUTDOWN_TIMEOUT))
    has_panicked = (condition := states.condition(domain)) and condition["state"] == "panicked"
    if not has_panicked:
        _shut_down(domain, time.monotonic() + seconds)
    if not is_active(domain):
        return
    switch_off(domain)
    cause = "had panicked" if has_panicked else f"did not shut down within {seconds:g} s"
    context.forced[domain.UUIDString()].append(f"{domain.name()} {cause}, and was forced off on {context.name}.")


def _shut_down(domain: Domain, deadline: float) -> None:
    ask_at = 0.0
    while domain.isActive() and time.monotonic() < deadline:
        if time.monotonic() >= ask_at:
            ask_at = time.monotonic() + _ASK_AGAIN_AFTER
            with suppress(libvirt.libvirtError):  # it may have just stopped, or be unable to listen
                if domain.state()[0] == libvirt.VIR_DOMAIN_PAUSED:
                    domain.resume()
                domain.shutdown()
        time.sleep(0.1)


def cut_power(context: HostContext, domain: Domain) -> None:
    """From a saved memory image it would go on where it was, with no boot."""
    if not domain.isPersistent():
        context.define(stored(domain, secrets=True))
    switch_off(domain)
    if domain.hasManagedSaveImage():
        domain.managedSaveRemove()


def switch_off(domain: Domain) -> None:
    try:
        domain.destroy()
    except libvirt.libvirtError:
        if is_active(domain):
            raise


def update_metadata(domain: Domain, changes: GuestMetadata) -> None:
    """The running guest and its definition each have their own copy of the metadata."""
    element = Element("note")
    element.text = stored(domain).metadata_text(changes)
    flags = (
        libvirt.VIR_DOMAIN_AFFECT_LIVE * domain.isActive() | libvirt.VIR_DOMAIN_AFFECT_CONFIG * domain.isPersistent()
    )
    domain.setMetadata(libvirt.VIR_DOMAIN_METADATA_ELEMENT, text_of(element), PREFIX, NAMESPACE, flags)


def set_autostart(domain: Domain, wanted: bool) -> None:
    if domain.isPersistent() and bool(domain.autostart()) != wanted:
        domain.setAutostart(wanted)


def mark(context: HostContext, domain: Domain, order: Order) -> None:
    # Autostart goes off before a mark can say that the guest may be restarted elsewhere, and on only after.
    wanted = bool(order.get("autostart"))
    set_autostart(domain, wanted and bool(domain.autostart()))
    update_metadata(domain, {"mark": order.get("mark")})
    set_autostart(domain, wanted)
    context.put_back_snapshots(domain)
    context.outgoing.remove(order["uuid"])


def undefine(domain: Domain) -> None:
    """Leaves its disks, UEFI variables and, from libvirt 8.9, TPM state."""
    flags = ("MANAGED_SAVE", "SNAPSHOTS_METADATA", "CHECKPOINTS_METADATA", "KEEP_NVRAM")
    keep_tpm = domain.connect().getLibVersion() >= 8_009_000 and getattr(libvirt, "VIR_DOMAIN_UNDEFINE_KEEP_TPM", 0)
    with unless_gone():
        if domain.isPersistent():
            domain.undefineFlags(sum(getattr(libvirt, f"VIR_DOMAIN_UNDEFINE_{flag}") for flag in flags) | keep_tpm)


def define_and_set_up(context: HostContext, definition: Definition, order: Order) -> list[str]:
    """Define, mark and start a guest that this host does not have, or leave no definition. Returns notes."""
    context.check_name_is_free(definition.name, order["uuid"])
    # A later run takes the mark to say that nothing is left to bring.
    definition.update_metadata({"mark": None if _kept_snapshots(order) else order.get("mark")})
    domain = context.define(definition)
    try:
        return set_up(context, domain, order)
    except Exception:
        if not is_active(domain):
            undefine(domain)
            context.storage.deactivate(context.pools.disks(definition))
        raise


def set_up(context: HostContext, domain: Domain, order: Order) -> list[str]:
    """Give a defined guest its snapshots and mark, and start it if asked. Returns notes."""
    notes = bring_snapshots(context, domain, order)
    mark(context, domain, order)
    if order.get("start"):
        start(context, domain)
    elif not domain.isActive():  # for whoever starts it by hand
        context.storage.activate(context.pools.disks(stored(domain)))
    return notes + _missing_media(context, domain, order["name"])


def _missing_media(context: HostContext, domain: Domain, name: str) -> list[str]:
    """libvirt empties the drive without a word."""
    notes = []
    for disk in context.pools.disks(stored(domain)):
        with suppress(OSError):
            if disk.is_optional and disk.path and not access.exists(disk.path):
                notes.append(
                    f"{context.name} has no {disk.path}, so the optional drive {disk.target} of {name} is empty."
                )
    return notes


def _kept_snapshots(order: Order) -> list[snapshots.Snapshot]:
    text = order.get("definition")
    return snapshots.unpack_from(Definition(text)) if text else []


def bring_snapshots(context: HostContext, domain: Domain, order: Order) -> list[str]:
    """A list that libvirt refuses holds up no guest. Returns notes."""
    kept, name = _kept_snapshots(order), order["name"]
    if not kept:
        return []
    addresses = machine.addresses()
    try:
        snapshots.define(domain, kept, lambda definition: portable.listen_on(definition, addresses))
    except libvirt.libvirtError as error:
        folder = context.keep_snapshots_aside(order["uuid"], kept)
        return [
            f"{context.name} did not take all snapshots of {name} ({error}); their definitions are there in {folder}."
        ]
    if "clocks" in order and any(one.kind == "checkpoint" for one in kept):
        return [f"{name} has its backup checkpoints, but if it ran when its host died, its next backup must be full."]
    return []
