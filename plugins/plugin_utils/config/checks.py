"""What a job checks of its variables as a whole, before it reads any of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from ...module_utils.errors import InputError
from ..words import abridged
from . import table
from .spelling import meant_by
from .variable import Scope, Variable
from .variables import Variables

_NAMES = sorted({variable.name for variable in table.VARIABLES})
_NOT_TYPED_BY_USERS = frozenset(table.SET_BY_THE_COLLECTION)
# A variable that is named after a group is likely a list of its members.
_GROUPS = (*table.GROUPS_OF_A_CLUSTER, table.WATCHERS_GROUP)


def check_names(variables: Variables | Mapping[str, Variables], job: str, warn: Callable[[str], None]) -> None:
    """Refuse a near miss of a known name, and warn of what no job reads. Given several hosts, it checks them all."""
    hosts = [variables] if isinstance(variables, Variables) else list(variables.values())
    holders = {name: host for host in reversed(hosts) for name in host.raw if isinstance(name, str)}
    unknown = sorted(holders.keys() - _NAMES - _NOT_TYPED_BY_USERS)
    for name in unknown:
        meant = None if name in _GROUPS else meant_by(name, _NAMES)
        if meant and not _is_used(name, holders[name]):
            raise InputError(name, f"there is no such variable; did you mean {meant}? If it is your own, rename it")
    if ours := [name for name in unknown if name.startswith("quorate_")]:
        warn(f"No job reads {abridged(ours)}. Check the spelling; a variable of your own is best named otherwise.")
    if job in ("adopt", "place") and (strays := _with_unread_instances(hosts[0])):
        warn(
            f"No job reads the quorate_instances that is set for {abridged(strays)}. Set it for the group"
            f" {table.HOSTS_GROUP}; a host that is itself an instance takes quorate_instance."
        )


def check_alike(hosts: Mapping[str, Variables], job: str) -> None:
    """A variable that speaks for the run or the cluster must not depend on which host reads it."""
    shared = [variable for variable in table.read_by(job) if variable.scope is not Scope.HOST]
    # Hosts may log in to etcd each in its own way, and each voter keeps its own timeout. Master jobs write no ledger.
    free = (table.ETCD, table.STEP_TIMEOUT, table.LEDGER) if job in table.MASTER_JOBS else (table.ETCD,)
    require_alike(hosts, [variable for variable in shared if variable not in free])


def require_alike(hosts: Mapping[str, Variables], shared: Iterable[Variable[object]]) -> None:
    first, *others = hosts.values()
    for name in (variable.name for variable in shared):
        written, value = first.raw.get(name), first.get(name)
        # Hosts share the very object of a group's variable, and only Jinja in it could make it differ.
        literal = not any(mark in repr(first.as_written(name)) for mark in ("{{", "{%"))
        for other in others:
            if not (literal and other.raw.get(name) is written) and other.get(name) != value:
                raise InputError(
                    name, f"differs between {first.host} and {other.host}; set it once, for the whole group"
                )


def _is_used(name: str, variables: Variables) -> bool:
    """A name that one of our variables is made from is the user's own, however it is spelt."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    return any(word.search(repr(variables.as_written(known))) for known in _NAMES)


def _with_unread_instances(variables: Variables) -> list[str]:
    """Hosts outside the cluster whose quorate_instances is not the cluster's. It takes a few ms for each."""
    members = variables.members(table.HOSTS_GROUP)
    if not members:
        return []
    name = table.INSTANCES.name
    read = (None, variables.in_inventory(members[0]).raw.get(name))
    outsiders = sorted({*variables.members("all"), "localhost"} - set(members))
    return [host for host in outsiders if variables.in_inventory(host).raw.get(name) not in read]
