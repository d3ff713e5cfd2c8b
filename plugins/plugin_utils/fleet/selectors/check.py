"""The checks, for the hosts of one fleet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils.errors import InputError
from ....module_utils.values import shown, suggestion
from ..model import TOPOLOGY, Fleet, Group, Host
from . import where
from .host_values import KEY, HostValues, Seen, written
from .spelling import are_alike

INSTANCE_KEYS = ("where", "zone", "cell")


class Selectors:
    def __init__(self, hosts: Iterable[Host]) -> None:
        self._values = HostValues(hosts)
        self._faults: dict[tuple[str, str], str | None] = {}

    def twins(self, path: str) -> Iterator[tuple[set[str], InputError]]:
        """Each error with the two hosts that it is about."""
        for one, other in self._values.near_twins():
            what = "the label " if one.path[-1] == KEY else ""
            both = f"{what}{_described(other)} and {_described(one)} of {one.host}"
            problem = f"{both} count as two, but differ only in how they are written; write both alike"
            yield {one.host, other.host}, InputError(f"{path}[{other.host}].{written(other.path)}", problem)

    def fault_of(self, key: str, value: str) -> str | None:
        """Of one of the INSTANCE_KEYS."""
        if (key, value) not in self._faults:
            self._faults[key, value] = (
                where.fault_of(value, self._values) if key == "where" else self._place(key, value)
            )
        return self._faults[key, value]

    def check(self, key: str, value: str | None, path: str) -> None:
        if value and (fault := self.fault_of(key, value)):
            raise InputError(f"{path}.{key}", fault)

    def _place(self, key: str, value: str) -> str | None:
        twin = self._values.like(value, (key,))
        return twin and f"no host has the {key} {shown(value)}, but {twin.host} has {shown(twin.value)}; write that"

    def fault_of_scope(self, group: Group) -> str | None:
        """Without its scope a hard group finds no host, and says so. A soft group would just do nothing."""
        scope, hosts = group.scope, self._values.hosts
        if (KEY, scope) not in self._faults:
            is_had = not hosts or any(host.domain(scope) is not None for host in hosts)
            self._faults[KEY, scope] = None if is_had else f"no host has the scope {shown(scope)}; {self._fix(scope)}"
        fault = self._faults[KEY, scope]
        return fault if fault and (not group.hard or self._values.like(scope, ("labels", KEY))) else None

    def _fix(self, scope: str) -> str:
        if scope in TOPOLOGY:
            return f"give the hosts a {scope}, or choose another scope"
        labels, word = [one.value for one in self._values.at(("labels", KEY))], scope.removeprefix("labels.")
        twin = next((label for label in labels if are_alike(label, word)), None)
        return f"did you mean {twin}?" if twin else suggestion(word, ["host", *TOPOLOGY, *labels])

    def check_scope(self, group: Group, path: str) -> None:
        if fault := self.fault_of_scope(group):
            raise InputError(f"{path}[{group.name}].scope", fault)


def _described(seen: Seen) -> str:
    if isinstance(seen.value, str):
        return shown(seen.value)
    return str(seen.value).lower() + (" (a boolean)" if isinstance(seen.value, bool) else " (a number)")


def check_fleet(fleet: Fleet) -> None:
    selectors = Selectors(fleet.hosts.values())
    for __, error in selectors.twins("hosts"):
        raise error
    for group in fleet.groups.values():
        selectors.check_scope(group, "groups")
    for name, instance in fleet.instances.items():
        if instance.where or instance.zone or instance.cell:
            for key in INSTANCE_KEYS:
                selectors.check(key, getattr(instance, key), f"instances[{name}]")
