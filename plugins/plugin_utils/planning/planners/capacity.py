"""spare_capacity."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...fleet import Fleet, Instance
from ..options import Options
from ..rules import quotas
from ..rules.board import Board
from ..rules.guest import Guest
from ..rules.tallies import Tally, ties
from ..search.bounds import copies
from ..steps.draft import Draft
from ..steps.relocation import Relocation
from .guard import Guard
from .requests import newcomer

_MOST_TRIED = 100_000  # instances that are really placed, where counting is not enough


def spare(fleet: Fleet, instance: Instance, options: Options) -> int:
    draft = Draft(fleet, options)
    guest = newcomer(draft.board, _copy(instance, 0))
    allowed = quotas.room_for(fleet, instance)
    least, most = (count if allowed is None else min(count, allowed) for count in _count(draft.board, guest))
    if options.keep_spare:
        least = 0
    most, guard = max(least, min(most, _MOST_TRIED)), Guard(draft)
    while least < most:
        middle = (least + most + 1) // 2
        guests = [newcomer(draft.board, _copy(instance, number)) for number in range(middle)]
        if _fit(guard, guests):
            least = middle
        else:
            most = middle - 1
    return least


def _copy(instance: Instance, number: int) -> Instance:
    return replace(instance, name=f",{number}", host=None)  # no real name holds a comma


def _fit(guard: Guard, guests: list[Guest]) -> bool:
    guard.board.options = replace(guard.board.options, strategy="spread")
    fits = not Relocation(guard.draft, thorough=False).run(guests) and guard.holds()
    guard.draft.undo(0)
    return fits


def _count(board: Board, guest: Guest) -> tuple[int, int]:
    """A number that surely fits, and one that is surely not passed. They differ only where groups cross."""
    hosts = [host for host in guest.allowed.ordered if board.admits(guest, host)]
    # Affinity with no member yet leaves the choice of a rack, say, open: count for each.
    open_choices = [tally for tally in guest.tallies if ties(tally) and not tally.present]
    choices: dict[tuple[str | None, ...], list[int]] = {}
    for host in hosts:
        choices.setdefault(tuple(tally.domain_of[host] for tally in open_choices), []).append(host)
    partitioned = guest.instance.partition is not None
    repelling = [tally for tally in guest.tallies if tally.binds and tally.apart and not partitioned]
    least = max((_fill(board, guest, hosts, repelling) for hosts in choices.values()), default=0)
    if len({tally.scope for tally in repelling if tally.group.scope != "host"}) < 2:
        return least, least
    return least, max((min(_fill(board, guest, h, [t]) for t in repelling) for h in choices.values()), default=0)


def _fill(board: Board, guest: Guest, hosts: list[int], repelling: list[Tally]) -> int:
    taken: Counter[tuple[Tally, str | None]] = Counter()
    total = 0
    for host in hosts:
        places = [(tally, tally.domain_of[host]) for tally in repelling]
        left = (t.group.max_per_scope - len(t.present.get(domain, ())) - taken[t, domain] for t, domain in places)
        count = max(0, min([copies(board.free[host], guest.size), *left]))
        taken.update(dict.fromkeys(places, count))
        total += count
    return total
