"""A complete search, guest by guest. It is strong where rules leave few choices."""

from __future__ import annotations

from collections.abc import Callable

from ..effort import Effort
from ..rules.allocation import Allocation
from ..rules.guest import Guest


def backtrack(
    allocation: Allocation, choices: dict[Guest, list[int]], admits: Callable[[Guest, int], bool], effort: Effort
) -> bool:
    """Put each lifted guest on one of its hosts, the one with the fewest first. On failure all are still lifted."""
    if not choices:
        return True
    if not effort.spend(10 + sum(map(len, choices.values()))):
        return False
    narrowed = {guest: [host for host in hosts if admits(guest, host)] for guest, hosts in choices.items()}
    guest = min(narrowed, key=lambda guest: (len(narrowed[guest]), -len(guest.usages), -allocation.bulk(guest.size)))
    for host in narrowed.pop(guest):
        allocation.put(guest, host)
        if backtrack(allocation, narrowed, admits, effort):
            return True
        allocation.lift(guest)
    return False
