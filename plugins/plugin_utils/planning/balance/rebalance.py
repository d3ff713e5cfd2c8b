"""plan_rebalance."""

from __future__ import annotations

from collections.abc import Iterator

from ...fleet import Fleet
from ..options import Options
from ..planners.guard import Guard
from ..planners.leaving import stop, waits_on_host
from ..planners.reasons import Explainer, Unplaced, refused
from ..planners.result import Plan, finish
from ..rules import faults
from ..rules.guest import Guest
from ..rules.mobility import out_of_reach, why_fixed, why_waiting
from ..steps.draft import Draft
from ..steps.ordering import straighten
from .evening import even_out
from .homing import send_home
from .mending import Mending


def rebalance(fleet: Fleet, max_moves: int | None, repair_only: bool, options: Options) -> Plan:
    draft = Draft(fleet, options)
    board, guard = draft.board, Guard(draft, max_moves)
    allowances = {tally: tally.allowance for tally in board.tallies.values()}
    # One stage may open the way for an earlier one. Going on until none acts makes a second rebalance empty.
    while guard.moves_left() > 0:
        mark = draft.mark()
        Mending(guard).run()
        if draft.mark() == mark and not repair_only:
            send_home(guard)
            even_out(guard)
        if draft.mark() == mark:
            break
    for tally, allowance in allowances.items():
        tally.allowance = allowance
    straighten(draft, 0)
    resting = [
        guest for host, found in enumerate(board.hosts) if found.state == "maintenance" for guest in board.on(host)
    ]
    unplaced = {entry.instance: entry for entry in _remaining(guard, resting)}
    unplaced |= {entry.instance: entry for entry in stop(draft, [g for g in resting if waits_on_host(draft, g)])}
    return finish(draft, unplaced.values())


def _remaining(guard: Guard, resting: list[Guest]) -> Iterator[Unplaced]:
    """The instances whose fault remains. For one with several, the last is told."""
    board, explainer = guard.board, Explainer(guard.board, guard.vetoes)
    for host in faults.overcommitted(board):
        fault = faults.on_overcommitted(board, host)
        yield from (_explain(guard, explainer, g, fault) for g in board.on(host) if faults.uses_what_lacks(board, g))
    for tally in faults.broken(board):
        allowance, tally.allowance = tally.allowance, tally.excess - 1
        fault, for_group = faults.on_broken(tally), Explainer(board, guard.vetoes)
        yield from [_explain(guard, for_group, guest, fault) for guest in faults.offenders(tally)]
        tally.allowance = allowance
    for guest in faults.misplaced(board):
        yield _explain(guard, explainer, guest, faults.on_misplaced(board, guest))
    for guest in resting:
        if not waits_on_host(guard.draft, guest):
            yield _explain(
                guard, explainer, guest, f"Host {board.hosts[guest.host].name} is in maintenance", named=True
            )


def _explain(guard: Guard, explainer: Explainer, guest: Guest, fault: str, named: bool = False) -> Unplaced:
    why = out_of_reach(guard.board, guest) or why_fixed(guard.board, guest) or why_waiting(guard.board, guest)
    if not why and guest.instance.sticky and not named:
        why = "It is sticky, so it moves only when it is named"
    if why:
        return refused(guest.name, f"{fault}. {why}")
    entry = explainer.unplaced(guest)
    if guard.max_moves is not None and "order" in entry.rejected:
        return refused(guest.name, f"{fault}. Mending that takes more moves than max_moves ({guard.max_moves}) allows")
    return entry._replace(reason=f"{fault}. {entry.reason}")
