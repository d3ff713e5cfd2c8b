"""Guests of libvirt."""

from __future__ import annotations

from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

from ..base import ACTIONS, Details, Order, Provider
from . import connection, lifecycle, migrate_source, migrate_target, offers, power, resizing, restart, settings, spec
from .context import Site
from .observation import Observer


class LibvirtProvider(Provider):
    NAME = SETTINGS = "libvirt"
    ABILITIES = frozenset(ACTIONS)

    check_settings = staticmethod(settings.check_settings)
    check_spec = staticmethod(spec.check)
    needs = staticmethod(spec.needs)

    @cached_property
    def _site(self) -> Site:
        return Site(self.request, self.record_path)

    def plain_errors(self) -> AbstractContextManager[None]:
        return connection.plain_errors()

    def meets(self, need: str) -> bool:
        return offers.meets(self._site, need)

    def check_restart(self, order: Order) -> None:
        restart.check(self._site, order)

    def observe(self) -> dict[str, Any]:
        return Observer(self._site).observe()

    def create(self, order: Order) -> None:
        lifecycle.create(self._site, order)

    def restart(self, order: Order) -> Details:
        return restart.restart(self._site, order)

    def start(self, order: Order) -> None:
        domain = self._site.get(order)
        migrate_source.stay(self._site, domain)
        power.start(self._site, domain)

    def stop(self, order: Order) -> None:
        power.stop(self._site, self._site.get(order))

    def mark(self, order: Order) -> Details:
        domain = self._site.get(order)
        notes = power.bring_snapshots(self._site, domain, order)
        power.mark(self._site, domain, order)
        return {"notes": notes}

    def resize(self, order: Order) -> None:
        resizing.resize(self._site, order)

    def rebuild(self, order: Order) -> Details:
        return lifecycle.rebuild(self._site, order)

    def delete(self, order: Order) -> Details:
        return lifecycle.delete(self._site, order)

    def settle(self, uuid: str) -> None:
        migrate_source.settle(self._site, uuid)

    def receive(self, order: Order) -> None:
        migrate_target.receive(self._site, order)

    def send(self, order: Order) -> Details:
        return migrate_source.Departure(self._site, order, self.is_overtaken).send()

    def arrive(self, order: Order) -> Details:
        return migrate_target.arrive(self._site, order)

    def release(self, order: Order) -> Details:
        return migrate_source.release(self._site, order)

    def discard(self, order: Order) -> None:
        migrate_target.discard(self._site, order)
