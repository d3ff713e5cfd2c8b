"""Can this host or rack be lost? The evacuation planner itself answers, for the audit and for keep_spare alike."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ...fleet import Fleet, Host
from ..options import Options
from ..rules.allocation import Allocation
from ..rules.guest import Guest, Scope, by_name
from ..rules.mobility import aim, may_give_way
from ..search.bounds import beyond_help
from ..steps.draft import Draft
from ..steps.first_fit import first_fit
from ..steps.relocation import Relocation

_SMALL_LOSS = 150  # guests times hosts


class FailureDomain(NamedTuple):
    """Hosts that are lost together."""

    scope: str  # host, rack, zone, cell or a label's key
    name: str
    hosts: tuple[int, ...]


def failure_domains(hosts: list[Host], scope: str) -> list[FailureDomain]:
    """A host that lacks the key is lost alone."""
    hosts_in = Scope(scope, hosts).hosts_in
    alone = [FailureDomain("host", hosts[host].name, (host,)) for host in hosts_in.pop(None, ())]
    return sorted(FailureDomain(scope, str(name), tuple(some)) for name, some in hosts_in.items()) + alone


class Losses:
    def __init__(self, fleet: Fleet, spare_for: str) -> None:
        # The guests of a lost cell have nowhere to go but another cell.
        self.draft = Draft(fleet, Options(cross_cell=spare_for == "cell"))
        self.searched = False  # whether the last answer took more than first_fit
        self.proven = False  # that the last domain cannot be lost

    def stranded(self, domain: FailureDomain, salvage: bool = True, patience: float = 1) -> list[Guest]:
        """The restartable instances that would find no room if these hosts were down; more, without `salvage`."""
        allocation, guests = self.draft.allocation, self._needing_room(domain)
        if not guests:
            return []
        with _lost(allocation, domain.hosts):
            left = self._restart([aim(allocation, guest) for guest in guests], salvage, patience)
            self.draft.undo(0)
        return by_name(left)

    def _restart(self, guests: list[Guest], salvage: bool, patience: float) -> list[Guest]:
        draft, allocation = self.draft, self.draft.allocation
        bystander = partial(may_give_way, allocation)
        self.proven = beyond_help(allocation, guests)
        if self.proven and not salvage:
            return guests
        # An evacuation tries first_fit last, to save moves. Here any plan will do.
        self.searched = self.proven or not first_fit(draft, guests, bystander)
        if not self.searched:
            return []
        if self.proven and not is_small(allocation, len(guests)):
            patience = 0  # the answer is no, and a search would only shorten the list of names
        relocation = Relocation(draft, bystander, thorough=False, salvage=salvage, patience=patience)
        left = relocation.run(guests)
        self.proven = relocation.impossible
        return left

    def confined(self, domain: FailureDomain, guests: list[Guest]) -> list[Guest]:
        """Those of the stranded whose rules and groups admit them to no other host, whatever its room."""
        allocation = self.draft.allocation

        def has_a_host(guest: Guest) -> bool:
            return any(allocation.groups_admit(guest, host) for host in allocation.open(guest.allowed))

        with _lost(allocation, domain.hosts), allocation.without(self._needing_room(domain)):
            return [guest for guest in guests if not has_a_host(guest)]

    def _needing_room(self, domain: FailureDomain) -> list[Guest]:
        return [guest for host in domain.hosts for guest in self.draft.allocation.on(host) if needs_room(guest)]


def is_small(allocation: Allocation, guests: int) -> bool:
    return guests * len(allocation.hosts) <= _SMALL_LOSS


def needs_room(guest: Guest) -> bool:
    return guest.instance.restartable and not guest.instance.held


@contextmanager
def _lost(allocation: Allocation, hosts: tuple[int, ...]) -> Iterator[None]:
    newly = [host for host in hosts if host not in allocation.down]

    def toggle() -> None:
        with allocation.without([guest for host in newly for guest in allocation.on(host)]) as residents:
            allocation.down.symmetric_difference_update(newly)
        for guest in residents:
            for usage in guest.usages:
                usage.allowance = usage.excess

    toggle()
    with allocation.closing(hosts):
        yield
    toggle()
