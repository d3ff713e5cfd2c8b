"""Sends a guest to another host, live or cold."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ...errors import QuorateError
from ...host.protocol import Details, FileToCopy, Order
from ..base import digest_of
from . import migration_sockets, obstacles, portable, power, snapshots, state_files, transfer
from .connection import Connection, libvirt, plain_errors, without_prompts
from .context import HostContext, current, stored
from .definition import Definition
from .formats import OutgoingRecord, SentDisk
from .migrate_cleanup import ABORT_SECONDS, abort, last_writes
from .mobility import Mobility
from .settings import MIGRATION_FLAGS, read_settings, route
from .storage import images, lvm
from .storage.files import Folder
from .storage.images import Location


class OutgoingMove:
    def __init__(self, context: HostContext, order: Order, is_overtaken: Callable[[], bool]) -> None:
        self._context, self._order, self._is_overtaken = context, order, is_overtaken
        self._domain = context.get(order)
        self._bandwidth = order.get("bandwidth")
        self._cancelled = threading.Event()
        target = order["target"]
        self._target = target["name"]
        settings = read_settings(target.get("settings"), f"{self._target}: quorate_libvirt")
        daemon, self._stream_uri = route({**target, "settings": dict(settings)})
        self._daemon_uri = without_prompts(daemon)
        self._flags = {*context.settings.get("migration_flags", ()), *settings.get("migration_flags", ())}
        self._live = self._domain.isActive() and not order.get("cold")
        context.put_back_snapshots(self._domain)
        self._snapshots = context.snapshots_of(self._domain)
        self._now = Mobility(current(self._domain), context.pools, lvm.volumes())
        self._notes: set[str] = set()
        self._check_can_move()
        self._disks_to_copy = self._checked_disks()
        self._sockets = migration_sockets.MigrationSockets(
            migration_sockets.qemu_pid(self._domain.name()) if self._live else None
        )

    def _check_can_move(self) -> None:
        context, domain, name = self._context, self._domain, self._order["name"]
        later = Mobility(stored(domain), context.pools, lvm.volumes())
        if reason := obstacles.why_immovable(context, domain, self._now, later, self._snapshots):
            raise QuorateError(f"{name} cannot move: {reason}")
        if self._live and (reason := self._now.cold_only()):
            raise QuorateError(f"{name} cannot move live: {reason}; set move: cold")
        paused = obstacles.is_paused(domain)
        if self._live and (reason := obstacles.why_no_live_move_now(context, domain, self._now, self._flags, paused)):
            raise QuorateError(f"{name} cannot move live: {reason}")
        if not self._live and paused:
            raise QuorateError(f"{name} is paused, and a cold move would shut it down; resume it first")
        # The target takes its snapshots, and after a cold move its whole definition, from the ledger.
        if "digest" in self._order and (self._snapshots or not self._live):
            kept = context.kept_definition(domain, later.definition, self._snapshots)
            if digest_of(kept) != self._order["digest"]:
                raise QuorateError(f"the definition of {name} has changed since this run looked; run it again")

    def _checked_disks(self) -> list[FileToCopy]:
        disks_to_copy = self._now.disks_to_copy()
        if _outline(disks_to_copy) != _outline(self._order.get("cargo", disks_to_copy) or []):
            raise QuorateError(f"the disks of {self._order['name']} have changed since this run looked; run it again")
        return disks_to_copy

    def send(self) -> Details:
        context, domain, uuid = self._context, self._domain, self._order["uuid"]
        context.remove_listed(uuid)
        copied = [item["path"] for item in self._disks_to_copy]
        for path in copied:
            if os.path.lexists(transfer.marker_beside(path, uuid)):
                raise QuorateError(
                    f"{context.name} and {self._target} see the same {path}, so the move would remove it;"
                    " name its folder in quorate_libvirt.pools"
                )
        earlier = context.outgoing.read(uuid)
        autostart = bool(domain.autostart() or (earlier and earlier["autostart"]))
        move: OutgoingRecord = {"autostart": autostart, "copied": copied}
        context.outgoing.write(uuid, {**move, "snapshots": self._snapshots if self._live else []})
        power.set_autostart(domain, False)  # or a reboot in mid-move could start a second copy
        if self._live:
            self._migrate()
            if not self._disks_to_copy:
                context.outgoing.remove(uuid)
        elif self._disks_to_copy:
            self._watch(self._check_receiver)  # before the guest is stopped in vain
            power.stop(context, domain)
            sent = last_writes(copied)
            self._watch(self._send_cold)
            context.outgoing.write(uuid, {**move, "sent": sent})
        else:
            power.stop(context, domain)
            if stored(domain, secrets=True).locked_screens:
                self._watch(self._send_definition)
        context.storage.deactivate(self._now.disks)
        return {"notes": sorted(self._notes)}

    def _migrate(self) -> None:
        try:
            snapshots.undefine(self._domain)
            self._watch(self._send_live)
        except Exception:
            with suppress(libvirt.libvirtError):  # it may have left after all
                self._context.put_back_snapshots(self._domain)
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
        deadline = time.monotonic() + self._context.timeout
        while True:
            worker.join(0.2)
            if not worker.is_alive():
                return None
            self._sockets.limit_new()
            if self._is_overtaken():
                return "another run has taken over"
            if time.monotonic() > deadline:
                fix = " or quorate_bandwidth" * bool(self._bandwidth)
                fix += ", add auto-converge to quorate_libvirt.migration_flags, or set move: cold" * self._live
                return f"it did not finish within {self._context.timeout:g} s; raise quorate_step_timeout{fix}"

    def _cancel(self, worker: threading.Thread) -> None:
        self._cancelled.set()
        deadline = time.monotonic() + (ABORT_SECONDS if self._live else 5)
        while worker.is_alive() and time.monotonic() < deadline:
            abort(self._domain)
            worker.join(0.2)

    @contextmanager
    def _sender(self) -> Iterator[transfer.Sender]:
        with _opened(self._daemon_uri) as target:
            yield transfer.Sender(target, self._order["uuid"], self._cancelled, self._bandwidth)

    def _send_definition(self) -> None:
        """With its passwords, which the controller's copy lacks."""
        with _opened(self._daemon_uri) as target:
            if not self._cancelled.is_set():
                target.defineXML(self._for_target(stored(self._domain, secrets=True)))

    def _check_receiver(self) -> None:
        with self._sender():
            pass

    def _paths(self, *kinds: str) -> list[str]:
        return [item["path"] for item in self._disks_to_copy if item["kind"] in kinds]

    def _disk_targets(self) -> list[str]:
        return [item["target"] for item in self._disks_to_copy if item["kind"] == "disk"]

    def _send_live(self) -> None:
        """QEMU copies the writable disks, the UEFI variables and the TPM's state itself."""
        if self._disks_to_copy:
            with self._sender() as sender:
                for path in self._paths("seed"):
                    sender.send_file(path, path)
        names = ["LIVE", "PEER2PEER", "PERSIST_DEST", *["UNDEFINE_SOURCE"] * self._domain.isPersistent()]
        targets = self._disk_targets()
        # libvirt refuses the flag for synchronous copies where there is nothing to copy.
        flags = self._flags if targets else self._flags - {"copy-storage-synchronous-writes"}
        names += filter(None, (MIGRATION_FLAGS[flag] for flag in flags))
        parameters: dict[str, object] = {}
        if self._stream_uri and "tunnelled" not in flags:
            parameters[libvirt.VIR_MIGRATE_PARAM_URI] = self._stream_uri
        if targets:
            names.append("NON_SHARED_DISK")
            parameters[libvirt.VIR_MIGRATE_PARAM_MIGRATE_DISKS] = targets
        if self._bandwidth:  # libvirt lets each disk's mirror use all of it, and they run side by side
            parameters[libvirt.VIR_MIGRATE_PARAM_BANDWIDTH] = max(1, self._bandwidth // max(1, len(targets)))
        migratable = libvirt.VIR_DOMAIN_XML_MIGRATABLE | libvirt.VIR_DOMAIN_XML_SECURE
        texts = [self._domain.XMLDesc(migratable | more) for more in (0, libvirt.VIR_DOMAIN_XML_INACTIVE)]
        changed = [self._for_target(Definition(text)) for text in texts]
        if changed != [str(Definition(text)) for text in texts]:
            parameters["destination_xml"], parameters["persistent_xml"] = changed
        # On a shared connection, other threads' calls often wait until this long one has returned.
        with _opened(self._context.uri) as own:
            domain = own.lookupByUUIDString(self._order["uuid"])
            if self._cancelled.is_set():
                raise QuorateError("the move was ended before it began")
            domain.migrateToURI3(self._daemon_uri, parameters, _migration_flags(names))

    def _for_target(self, definition: Definition) -> str:
        portable.flatten(definition, self._disk_targets())
        self._context.make_portable(definition)
        if addresses := self._order["target"].get("addresses"):
            self._notes.update(portable.listen_on(definition, addresses))
        return str(definition)

    def _send_cold(self) -> None:
        with self._sender() as sender:
            disks = {item["path"]: self._send_disk(sender, item) for item in self._disks_to_copy if "format" in item}
            if self._domain.isActive():
                raise QuorateError(f"{self._order['name']} was started while its disks were copied; run the job again")
            definition = self._for_target(stored(self._domain, secrets=True))
            state = self._paths("nvram", "tpm")
            files, owners = state_files.pack(state), state_files.owners(state)
            sender.send_manifest({"disks": disks, "files": files, "owners": owners, "definition": definition})

    def _send_disk(self, sender: transfer.Sender, disk: FileToCopy) -> SentDisk:
        path, kind, uuid = disk["path"], disk["format"], self._order["uuid"]
        if not images.measure(path, kind).backing:
            return sender.send_file(path, path)
        # A file of the base's name on the target need not hold the same data.
        flat = f"{path}.{uuid}.flat"
        self._context.list_for_removal(uuid, [flat])
        try:
            Folder(os.path.dirname(flat), False, self._context.timeout).create(flat, kind, disk["capacity"])
            images.copy(Location(path), kind, Location(flat), kind, self._context.timeout)
            return sender.send_file(flat, path)
        finally:
            self._context.remove_listed(uuid)


@contextmanager
def _opened(uri: str) -> Iterator[Connection]:
    connection = libvirt.open(uri)
    try:
        yield connection
    finally:
        with suppress(libvirt.libvirtError):
            connection.close()


def _outline(disks_to_copy: list[FileToCopy]) -> set[tuple[str, int | None]]:
    return {(item["path"], item.get("capacity")) for item in disks_to_copy}


def _migration_flags(names: list[str]) -> int:
    for name in names:
        if not hasattr(libvirt, f"VIR_MIGRATE_{name}"):
            raise QuorateError(f"this host's libvirt is too old for {name}; take it out of migration_flags")
    return sum(getattr(libvirt, f"VIR_MIGRATE_{name}") for name in set(names))
