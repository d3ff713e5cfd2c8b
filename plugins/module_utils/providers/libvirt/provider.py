"""Guests of libvirt."""

from __future__ import annotations

from contextlib import AbstractContextManager
from functools import cached_property

from ...host.protocol import Details, Keys, Observation, Order
from ..base import ACTIONS, Provider
from . import connection, lifecycle, migrate_source, migrate_target, offers, power, resizing, restart, settings, spec
from .context import HostContext
from .observation import Observer


class LibvirtProvider(Provider):
    NAME = SETTINGS = "libvirt"
    ABILITIES = frozenset(ACTIONS)

    check_spec = staticmethod(spec.check)
    needs = staticmethod(spec.needs)

    @staticmethod
    def check_settings(given: object, place: str) -> Keys:
        return dict(settings.read_settings(given, place))

    @cached_property
    def _context(self) -> HostContext:
        return HostContext(self.request)

    def plain_errors(self) -> AbstractContextManager[None]:
        return connection.plain_errors()

    def meets(self, need: str) -> bool:
        return offers.meets(self._context, need)

    def check_restart(self, order: Order) -> None:
        restart.check(self._context, order)

    def observe(self) -> Observation:
        return Observer(self._context).observe()

    def create(self, order: Order) -> None:
        lifecycle.create(self._context, order)

    def restart(self, order: Order) -> Details:
        return restart.restart(self._context, order)

    def start(self, order: Order) -> None:
        domain = self._context.get(order)
        migrate_source.cancel_move(self._context, domain)
        power.start(self._context, domain)

    def stop(self, order: Order) -> None:
        power.stop(self._context, self._context.get(order))

    def mark(self, order: Order) -> Details:
        domain = self._context.get(order)
        notes = power.bring_snapshots(self._context, domain, order)
        power.mark(self._context, domain, order)
        return {"notes": notes}

    def resize(self, order: Order) -> None:
        resizing.resize(self._context, order)

    def rebuild(self, order: Order) -> Details:
        return lifecycle.rebuild(self._context, order)

    def delete(self, order: Order) -> Details:
        return lifecycle.delete(self._context, order)

    def settle(self, uuid: str) -> None:
        migrate_source.settle(self._context, uuid)

    def receive(self, order: Order) -> None:
        migrate_target.receive(self._context, order)

    def send(self, order: Order) -> Details:
        return migrate_source.OutgoingMove(self._context, order, self.is_overtaken).send()

    def arrive(self, order: Order) -> Details:
        return migrate_target.arrive(self._context, order)

    def release(self, order: Order) -> Details:
        return migrate_source.release(self._context, order)

    def discard(self, order: Order) -> None:
        migrate_target.discard(self._context, order["uuid"])
