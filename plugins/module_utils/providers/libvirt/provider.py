"""Guests of libvirt. Each operation imports its own code, since a host compiles all that a call imports."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...host.protocol import CpuTime, Details, Guest, Keys, Observation, Order
from ...host.request import Request
from ..base import ACTIONS, Provider
from . import connection, offers, settings, spec
from .context import HostContext
from .observation import Observer

if TYPE_CHECKING:
    from ..comparison import Comparison


class LibvirtProvider(Provider):
    NAME = SETTINGS = "libvirt"
    ABILITIES = frozenset(ACTIONS)

    check_spec = staticmethod(spec.check)
    needs = staticmethod(spec.needs)
    needs_for_disks = staticmethod(spec.needs_for_disks)

    @staticmethod
    def compare(instance: Mapping[str, Any], earlier: Keys, guest: Guest, may_restart: bool) -> Comparison:
        from .comparing import guests

        return guests.compare(instance, earlier, guest, may_restart)

    @staticmethod
    def spec_of(guest: Guest) -> Keys:
        from .comparing import guests

        return guests.spec_of(guest)

    @staticmethod
    def check_settings(given: object, path: str) -> Keys:
        return dict(settings.read_settings(given, path))

    @staticmethod
    def find_stall(request: Request) -> str | None:
        from . import stalls

        return stalls.find(request.settings.get("uri", settings.DEFAULT_URI), request.name)

    @cached_property
    def _context(self) -> HostContext:
        return HostContext(self.request, self.forced)

    def plain_errors(self) -> AbstractContextManager[None]:
        return connection.plain_errors()

    def meets(self, need: str) -> bool:
        return offers.meets(self._context, need)

    def check_restart(self, order: Order) -> None:
        from . import restart

        restart.check(self._context, order)

    def observe(self) -> Observation:
        return Observer(self._context).observe()

    def cpu_times(self) -> dict[str, CpuTime]:
        from . import cpu_times

        return cpu_times.read(self._context.connection)

    def create(self, order: Order) -> None:
        from . import lifecycle

        lifecycle.create(self._context, order)

    def restart(self, order: Order) -> Details:
        from . import restart

        return restart.restart(self._context, order)

    def start(self, order: Order) -> None:
        from . import migrate_cleanup, power

        domain = self._context.get(order)
        migrate_cleanup.cancel_move(self._context, domain)
        (power.revive if order.get("revive") else power.start)(self._context, domain)

    def stop(self, order: Order) -> None:
        from . import power

        (power.cut_power if order.get("force") else power.stop)(self._context, self._context.get(order))

    def mark(self, order: Order) -> Details:
        from . import power

        domain = self._context.get(order)
        notes = power.bring_snapshots(self._context, domain, order)
        power.mark(self._context, domain, order)
        return {"notes": notes}

    def resize(self, order: Order) -> Details:
        from . import resizing

        return resizing.resize(self._context, order)

    def copy_disks(self, order: Order) -> None:
        from . import disk_move

        self._end_disk_move(order)
        disk_move.copy(self._context, order, self.is_overtaken)

    def switch_disks(self, order: Order) -> None:
        from . import disk_move

        disk_move.switch(self._context, order)

    def rebuild(self, order: Order) -> Details:
        from . import lifecycle

        return lifecycle.rebuild(self._context, order)

    def delete(self, order: Order) -> Details:
        from . import lifecycle

        self._end_disk_move(order)
        return lifecycle.delete(self._context, order)

    def import_image(self, order: Order) -> None:
        from . import image_import

        image_import.import_image(self._context, order)

    def settle(self, uuid: str) -> None:
        from . import migrate_cleanup

        migrate_cleanup.settle(self._context, uuid)

    def receive(self, order: Order) -> None:
        from . import migrate_target

        migrate_target.receive(self._context, order)

    def send(self, order: Order) -> Details:
        from . import migrate_source

        return migrate_source.OutgoingMove(self._context, order, self.is_overtaken).send()

    def arrive(self, order: Order) -> Details:
        from . import migrate_target

        return migrate_target.arrive(self._context, order)

    def release(self, order: Order) -> Details:
        from . import migrate_cleanup

        self._end_disk_move(order)
        return migrate_cleanup.release(self._context, order)

    def discard(self, order: Order) -> None:
        from . import migrate_target

        self._end_disk_move(order)
        migrate_target.discard(self._context, order["uuid"])

    def _end_disk_move(self, order: Order) -> None:
        if self._context.disk_moves.read(order["uuid"]):
            from . import disk_move_cleanup

            disk_move_cleanup.end(self._context, order)
