"""The source's part in a move."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...errors import QuorateError
from ..base import Details, Order, digest_of
from . import migration_sockets, obstacles, portable, power, snapshots, state_files, transfer
from .connection import Connection, Domain, is_active, libvirt, plain_errors, unless_gone, without_prompts
from .context import Site, current, stored
from .definition import Definition
from .mobility import Mobility
from .observation import is_leaving
from .settings import MIGRATION_FLAGS, check_settings, route
from .storage import images, lvm
from .storage.files import Folder
from .storage.images import Location

# libvirt itself gives up on a silent peer after 30 s.
_ABORT_PATIENCE = 90


def settle(site: Site, uuid: str) -> None:
    domain = site.find(uuid)
    deadline = time.monotonic() + _ABORT_PATIENCE
    while domain and is_leaving(domain):
        if time.monotonic() > deadline:
            raise QuorateError(f"the migration of {domain.name()} does not end; look at it with virsh domjobinfo")
        _abort(domain)
        time.sleep(0.2)
    if domain := site.find(uuid):
        with unless_gone():
            site.put_back_snapshots(domain)


def _abort(domain: Domain) -> None:
    with suppress(libvirt.libvirtError):  # it has not begun, or is past the point of return
        domain.abortJob()


def stay(site: Site, domain: Domain) -> None:
    """The guest is not leaving after all."""
    if departure := site.record("departures", domain.UUIDString()):
        power.set_autostart(domain, departure["autostart"])
        site.put_back_snapshots(domain)
        site.forget("departures", domain.UUIDString())


def release(site: Site, order: Order) -> Details:
    uuid = order["uuid"]
    domain, departure = site.find(uuid), site.record("departures", uuid)
    if domain and is_active(domain):
        raise QuorateError(f"{order['name']} runs on {site.name}, so it is not removed from there")
    copied = departure["copied"] if departure and order.get("disks") else []
    # libvirt undefines the source of a live move. One that is still defined may have run since, or never have left.
    if domain and departure and copied and departure.get("sent") != _last_writes(copied):
        raise QuorateError(
            f"the disks of {order['name']} on {site.name} may be newer than their copies, so they stay:"
            f" {', '.join(copied)}; compare them, then run quorate.cluster.restore for {site.name}"
        )
    if domain and not order.get("abandoned"):
        site.sweep(uuid)  # while it is defined, so that disks which an unfinished step listed stay
    details: Details = {}
    if domain:
        if order.get("lost") and (its_snapshots := site.snapshots_of(domain)):
            details["snapshots_in"] = site.keep_snapshots_aside(uuid, its_snapshots)
        if "lost" in order and (notes := _keep_state_aside(site, stored(domain))):
            details["notes"] = notes
        disks = site.pools.disks(stored(domain))
        power.undefine(domain)
        site.storage.deactivate(disks)
    if copied:
        site.scrap(uuid, copied)
        site.sweep(uuid)
    site.forget("departures", uuid)
    return details


def _keep_state_aside(site: Site, stale: Definition) -> list[str]:
    """The guest was restarted without it, and its return replaces it. A TPM may hold the only key to a disk."""
    state = {kind: path for kind, path in Mobility(stale, site.pools, {}).local_state.items() if os.path.exists(path)}
    if not state:
        return []
    folder = os.path.splitext(site.record_path("firmware", stale.uuid))[0] + time.strftime("-%Y%m%dT%H%M%S")
    state_files.keep_aside(state.values(), folder)
    return [f"A copy of the {state_files.in_words(state)} that {stale.name} had on {site.name} is there in {folder}."]


def _last_writes(paths: list[str]) -> dict[str, int]:
    """Of files only: udev sets the times of a device as it likes."""
    return {path: os.stat(path).st_mtime_ns for path in paths if os.path.isfile(path)}


class Departure:
    def __init__(self, site: Site, order: Order, is_overtaken: Callable[[], bool]) -> None:
        self._site, self._order, self._is_overtaken = site, order, is_overtaken
        self._domain = site.get(order)
        self._cancelled = threading.Event()
        target = order["target"]
        self._target = target["name"]
        settings = check_settings(target.get("settings"), f"{self._target}: quorate_libvirt")
        daemon, self._stream_uri = route({**target, "settings": settings})
        self._daemon_uri = without_prompts(daemon)
        self._flags = {*site.settings.get("migration_flags", ()), *settings.get("migration_flags", ())}
        self._live = self._domain.isActive() and not order.get("cold")
        site.put_back_snapshots(self._domain)
        self._snapshots = site.snapshots_of(self._domain)
        self._now = Mobility(current(self._domain), site.pools, lvm.volumes())
        self._notes: set[str] = set()
        self._check_can_move()
        self._cargo = self._checked_cargo()
        self._links = migration_sockets.Links(migration_sockets.qemu_pid(self._domain.name()) if self._live else None)

    def _check_can_move(self) -> None:
        site, domain, name = self._site, self._domain, self._order["name"]
        later = Mobility(stored(domain), site.pools, lvm.volumes())
        if reason := obstacles.held_back(site, domain, self._now, later, self._snapshots):
            raise QuorateError(f"{name} cannot move: {reason}")
        if self._live and (reason := self._now.cold_only()):
            raise QuorateError(f"{name} cannot move live: {reason}; set move: cold")
        if self._live and (reason := obstacles.why_no_live_move_now(site, domain, self._now, self._flags)):
            raise QuorateError(f"{name} cannot move live: {reason}")
        if not self._live and obstacles.is_paused(domain):
            raise QuorateError(f"{name} is paused, and a cold move would shut it down; resume it first")
        # The target takes its snapshots, and after a cold move its whole definition, from the ledger.
        if "digest" in self._order and (self._snapshots or not self._live):
            kept = site.kept_definition(domain, later.definition, self._snapshots)
            if digest_of(kept) != self._order["digest"]:
                raise QuorateError(f"the definition of {name} has changed since this run looked; run it again")

    def _checked_cargo(self) -> list[dict[str, Any]]:
        cargo = self._now.cargo()
        if _outline(cargo) != _outline(self._order.get("cargo", cargo) or []):
            raise QuorateError(f"the disks of {self._order['name']} have changed since this run looked; run it again")
        return cargo

    def send(self) -> Details:
        site, domain, uuid = self._site, self._domain, self._order["uuid"]
        site.sweep(uuid)
        copied = [item["path"] for item in self._cargo]
        for path in copied:
            if os.path.lexists(transfer.flag_beside(path, uuid)):
                raise QuorateError(
                    f"{site.name} and {self._target} see the same {path}, so the move would remove it;"
                    " name its folder in quorate_libvirt.pools"
                )
        earlier = site.record("departures", uuid) or {}
        departure = {"autostart": bool(domain.autostart() or earlier.get("autostart")), "copied": copied}
        site.remember("departures", uuid, **departure, snapshots=self._snapshots if self._live else [])
        power.set_autostart(domain, False)  # or a reboot in mid-move could start a second copy
        if self._live:
            self._migrate()
            if not self._cargo:
                site.forget("departures", uuid)
        elif self._cargo:
            self._watch(self._check_dock)  # before the guest is stopped in vain
            power.stop(site, domain)
            sent = _last_writes(copied)
            self._watch(self._send_cold)
            site.remember("departures", uuid, **departure, sent=sent)
        else:
            power.stop(site, domain)
            if stored(domain, secrets=True).locked_screens:
                self._watch(self._send_definition)
        site.storage.deactivate(self._now.disks)
        return {"notes": sorted(self._notes)}

    def _migrate(self) -> None:
        try:
            snapshots.undefine(self._domain)
            self._watch(self._send_live)
        except Exception:
            with suppress(libvirt.libvirtError):  # it may have left after all
                self._site.put_back_snapshots(self._domain)
            raise

    def _watch(self, work: Callable[[], None]) -> None:
        """Calls to a silent peer block, so they run in a thread that need not end."""
        errors: list[Exception] = []

        def attempt() -> None:
            try:
                work()
            except Exception as error:
                errors.append(error)

        worker = threading.Thread(target=attempt, daemon=True)
        worker.start()
        cause = self._wait(worker)
        if cause:
            self._cancel(worker)
        if cause and (errors or worker.is_alive()):
            raise QuorateError(f"the move of {self._order['name']} to {self._target} was ended: {cause}")
        if errors:
            with plain_errors(f"{self._order['name']} could not move to {self._target} ({self._daemon_uri})"):
                raise errors[0]

    def _wait(self, worker: threading.Thread) -> str | None:
        deadline = time.monotonic() + self._site.timeout
        while True:
            worker.join(0.2)
            if not worker.is_alive():
                return None
            self._links.limit_new()
            if self._is_overtaken():
                return "another run has taken over"
            if time.monotonic() > deadline:
                mend = ", add auto-converge to quorate_libvirt.migration_flags, or set move: cold" * self._live
                return f"it did not finish within {self._site.timeout:g} s; raise quorate_step_timeout{mend}"

    def _cancel(self, worker: threading.Thread) -> None:
        self._cancelled.set()
        deadline = time.monotonic() + (_ABORT_PATIENCE if self._live else 5)
        while worker.is_alive() and time.monotonic() < deadline:
            _abort(self._domain)
            worker.join(0.2)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        target = libvirt.open(self._daemon_uri)
        try:
            yield target
        finally:
            with suppress(libvirt.libvirtError):
                target.close()

    @contextmanager
    def _carrier(self) -> Iterator[transfer.Carrier]:
        with self._connection() as target:
            yield transfer.Carrier(target, self._order["uuid"], self._cancelled)

    def _send_definition(self) -> None:
        """With its passwords, which the controller's copy lacks."""
        with self._connection() as target:
            if not self._cancelled.is_set():
                target.defineXML(self._for_target(stored(self._domain, secrets=True)))

    def _check_dock(self) -> None:
        with self._carrier():
            pass

    def _paths(self, *kinds: str, key: str = "path") -> list[str]:
        return [item[key] for item in self._cargo if item["kind"] in kinds]

    def _send_live(self) -> None:
        """QEMU copies the writable disks, the UEFI variables and the TPM's state itself."""
        if self._cargo:
            with self._carrier() as carrier:
                for path in self._paths("seed"):
                    carrier.carry(path, path)
        names = ["LIVE", "PEER2PEER", "PERSIST_DEST", *["UNDEFINE_SOURCE"] * self._domain.isPersistent()]
        targets = self._paths("disk", key="target")
        # libvirt refuses the flag for synchronous copies where there is nothing to copy.
        flags = self._flags if targets else self._flags - {"copy-storage-synchronous-writes"}
        names += filter(None, (MIGRATION_FLAGS[flag] for flag in flags))
        parameters: dict[str, Any] = {}
        if self._stream_uri and "tunnelled" not in flags:
            parameters[libvirt.VIR_MIGRATE_PARAM_URI] = self._stream_uri
        if targets:
            names.append("NON_SHARED_DISK")
            parameters[libvirt.VIR_MIGRATE_PARAM_MIGRATE_DISKS] = targets
        migratable = libvirt.VIR_DOMAIN_XML_MIGRATABLE | libvirt.VIR_DOMAIN_XML_SECURE
        texts = [self._domain.XMLDesc(migratable | more) for more in (0, libvirt.VIR_DOMAIN_XML_INACTIVE)]
        changed = [self._for_target(Definition(text)) for text in texts]
        if changed != [str(Definition(text)) for text in texts]:
            parameters["destination_xml"], parameters["persistent_xml"] = changed
        if self._cancelled.is_set():
            raise QuorateError("the move was ended before it began")
        self._domain.migrateToURI3(self._daemon_uri, parameters, _migration_flags(names))

    def _for_target(self, definition: Definition) -> str:
        portable.flatten(definition, self._paths("disk", key="target"))
        self._site.make_portable(definition)
        if addresses := self._order["target"].get("addresses"):
            self._notes.update(portable.listen_on(definition, addresses))
        return str(definition)

    def _send_cold(self) -> None:
        with self._carrier() as carrier:
            disks = {item["path"]: self._carry(carrier, item) for item in self._cargo if "format" in item}
            if self._domain.isActive():
                raise QuorateError(f"{self._order['name']} was started while its disks were copied; run the job again")
            definition = self._for_target(stored(self._domain, secrets=True))
            state = self._paths("nvram", "tpm")
            files, owners = state_files.pack(state), state_files.owners(state)
            carrier.finish(disks=disks, files=files, owners=owners, definition=definition)

    def _carry(self, carrier: transfer.Carrier, disk: dict[str, Any]) -> dict[str, Any]:
        path, kind, uuid = disk["path"], disk["format"], self._order["uuid"]
        if not images.measure(path, kind).backing:
            return carrier.carry(path, path)
        # A file of the base's name on the target need not hold the same data.
        flat = f"{path}.{uuid}.flat"
        self._site.scrap(uuid, [flat])
        try:
            Folder(os.path.dirname(flat), False, self._site.timeout).create(flat, kind, disk["capacity"])
            images.copy(Location(path), kind, Location(flat), kind, self._site.timeout)
            return carrier.carry(flat, path)
        finally:
            self._site.sweep(uuid)


def _outline(cargo: list[dict[str, Any]]) -> set[tuple[str, int | None]]:
    return {(item["path"], item.get("capacity")) for item in cargo}


def _migration_flags(names: list[str]) -> int:
    for name in names:
        if not hasattr(libvirt, f"VIR_MIGRATE_{name}"):
            raise QuorateError(f"this host's libvirt is too old for {name}; take it out of migration_flags")
    return sum(getattr(libvirt, f"VIR_MIGRATE_{name}") for name in set(names))
