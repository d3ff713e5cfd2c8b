"""Which hosts pass the constraints of an instance. Instances that ask the same share one answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any

from ...fleet import Fleet, Instance
from ..options import Options
from .constraints import CONSTRAINTS, Rejection, Test, has_scope, shares_cell

Demand = tuple[Test, Any]


class HostSet(frozenset[int]):
    @cached_property
    def ordered(self) -> list[int]:
        return sorted(self)


class Eligibility:
    """Hosts are numbered in the order of their names. Their states play no part here."""

    def __init__(self, fleet: Fleet, options: Options) -> None:
        self._hosts = list(fleet.hosts.values())
        self.index = {name: number for number, name in enumerate(fleet.hosts)}
        self._cross_cell = options.cross_cell
        self._scopes = {
            name: group.scope
            for name, group in fleet.groups.items()
            if group.scope != "host" and group.hard and name not in options.waive
        }
        self._asked = attrgetter(*(rule.key for rule in CONSTRAINTS))
        self._answers: dict[Any, HostSet] = {}
        self._refusing: dict[Demand, frozenset[int]] = {}
        self._shared: dict[frozenset[int], HostSet] = {}

    def hosts(self, instance: Instance, source: int | None = None, live: bool = False) -> HostSet:
        """Where it may be created or, given a source, be moved."""
        question = self._asked(instance)
        if source is not None or self._scopes:
            scopes = frozenset(self._scopes[name] for name in instance.groups if name in self._scopes)
            question = (question, scopes, live, None if source is None else (self._hosts[source].cell,))
        answer = self._answers.get(question)
        if answer is None:
            answer = self._answers[question] = self._passing(instance, self.demands(instance, source, live))
        return answer

    def rejections(
        self, instance: Instance, host: int, source: int | None = None, live: bool = False
    ) -> list[Rejection]:
        found = (test(value, self._hosts[host]) for test, value in self._demands(instance, source, live))
        return [rejection for rejection in found if rejection]

    def demands(self, instance: Instance, source: int | None, live: bool) -> tuple[Demand, ...]:
        return tuple(self._demands(instance, source, live))

    def unmet(self, instance: Instance, host: int) -> list[Demand]:
        """What the host on which it stands fails to offer."""
        return [(test, value) for test, value in self._demands(instance, None, False) if test(value, self._hosts[host])]

    def share(self, hosts: Iterable[int]) -> HostSet:
        """Equal sets become one object, which makes them cheap to compare and to index."""
        found = HostSet(hosts)
        return self._shared.setdefault(found, found)

    def named(self, names: Iterable[str]) -> list[int]:
        return [self.index[name] for name in names if name in self.index]

    def _demands(self, instance: Instance, source: int | None, live: bool) -> Iterator[Demand]:
        for rule in CONSTRAINTS:
            value = getattr(instance, rule.key)
            if value and (live or not rule.live_only) and (source is not None or not rule.moves_only):
                yield rule.test, value
        if source is not None and not self._cross_cell:
            yield shares_cell, (self._hosts[source].cell,)
        yield from ((has_scope, (name, self._scopes[name])) for name in instance.groups if name in self._scopes)

    def _passing(self, instance: Instance, demands: tuple[Demand, ...]) -> HostSet:
        if instance.hosts:
            listed = self.named(instance.hosts)
            return self.share(h for h in listed if not any(test(value, self._hosts[h]) for test, value in demands))
        for test, value in demands:
            if (test, value) not in self._refusing:
                self._refusing[test, value] = frozenset(h for h, host in enumerate(self._hosts) if test(value, host))
        return self.share(set(range(len(self._hosts))).difference(*(self._refusing[demand] for demand in demands)))
