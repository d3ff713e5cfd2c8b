"""The rules that hold between one instance and one host, whatever else is placed.

A constraint is a function under `@constraint`. It is asked only when the instance has a value for its key, and its
answers are cached by that value.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ...fleet import Host, libraries
from ...words import abridged


class Rejection(NamedTuple):
    """`cause` is the key in `rejected`. `phrase` follows a count of hosts; `[a|b]` is a for one host, else b."""

    cause: str
    phrase: str

    def about(self, count: int) -> str:
        return re.sub(r"^\[(\w+)\|(\w+)\]", r"\1" if count == 1 else r"\2", self.phrase)


Test = Callable[[Any, Host], "Rejection | None"]


class Constraint(NamedTuple):
    key: str
    test: Test
    live_only: bool
    moves_only: bool
    is_policy: bool  # the user's choice of hosts, and not something that the instance needs to run


CONSTRAINTS: list[Constraint] = []

# For the kinds of needs that jobs add, and that no user has written.
_LACKS = {
    "ability": "cannot {}",
    "space": "[lacks|lack] {} (a cold move may take less)",
    "migration_flags": "[needs|need] quorate_libvirt.migration_flags {}",
}


def constraint(
    key: str, live_only: bool = False, moves_only: bool = False, is_policy: bool = False
) -> Callable[[Test], Test]:
    """Register a test of the instance's `key`. It may bind only the target of a live move, or of any move."""

    def register(test: Test) -> Test:
        CONSTRAINTS.append(Constraint(key, test, live_only, moves_only, is_policy))
        return test

    return register


@constraint("hosts", is_policy=True)
def is_listed(names: tuple[str, ...], host: Host) -> Rejection | None:
    return None if host.name in names else Rejection("hosts", "[is|are] not among its allowed hosts")


@constraint("zone", is_policy=True)
def is_in_zone(zone: str, host: Host) -> Rejection | None:
    return None if host.zone == zone else Rejection("zone", f"[is|are] not in zone {zone}")


@constraint("cell", is_policy=True)
def is_in_cell(cell: str, host: Host) -> Rejection | None:
    return None if host.cell == cell else Rejection("cell", f"[is|are] not in cell {cell}")


@constraint("arch")
def has_arch(arch: str, host: Host) -> Rejection | None:
    return None if host.arch == arch else Rejection("arch", f"[is|are] not of arch {arch}")


@constraint("where", is_policy=True)
def passes_test(expression: str, host: Host) -> Rejection | None:
    if libraries.matches(expression, host.document(), "where"):
        return None
    return Rejection("where", f"[fails|fail] the test where: {expression}")


@constraint("storage")
def reaches_storage(pool: str, host: Host) -> Rejection | None:
    return None if pool == "local" or pool in host.storage else Rejection("storage", f"cannot reach pool {pool}")


@constraint("network")
def reaches_network(network: str, host: Host) -> Rejection | None:
    if any(libraries.within(network, reached) for reached in host.networks):
        return None
    return Rejection("network", f"cannot reach network {network}")


@constraint("move_needs", moves_only=True)
@constraint("needs")
def offers_needs(needs: tuple[str, ...], host: Host) -> Rejection | None:
    missing = next((need for need in needs if need not in host.offers), None)
    if missing is None:
        return None
    kind, __, value = missing.partition(":")
    return Rejection(missing, _LACKS[kind].format(value) if kind in _LACKS else f"[lacks|lack] {missing}")


@constraint("cpu_features", live_only=True)
def has_cpu_features(features: tuple[str, ...], host: Host) -> Rejection | None:
    missing = sorted(set(features).difference(host.cpu_features))
    if not missing:
        return None
    named = abridged(missing, most=5)
    return Rejection("cpu_features", f"[lacks|lack] CPU features that a live move needs ({named})")


@constraint("vcpus")
def has_threads(vcpus: int, host: Host) -> Rejection | None:
    return None if vcpus <= host.vcpus else Rejection("vcpus", f"[has|have] fewer threads than its {vcpus} vCPUs")


def shares_cell(source_cell: tuple[str | None], host: Host) -> Rejection | None:
    """Asked of every move, unless `cross_cell`."""
    if host.cell == source_cell[0]:
        return None
    return Rejection("cell", "[is|are] in another cell (cross_cell would allow that)")


def has_scope(rule: tuple[str, str], host: Host) -> Rejection | None:
    """Asked for each hard group."""
    group, scope = rule
    if host.domain(scope) is not None:
        return None
    return Rejection(f"group:{group}", f"[has|have] no {scope}, which is the scope of group {group}")
