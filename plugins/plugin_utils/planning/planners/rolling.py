"""plan_rolling: batches of hosts, each as large as can be emptied at once."""

from __future__ import annotations

from typing import Any

from ...fleet import Fleet
from ..effort import Effort
from ..options import Options
from ..steps.draft import Draft
from .guard import Guard
from .leaving import empty, is_emptied
from .reasons import Unplaced
from .result import finish

_QUICK = 0.02  # the patience for a mere trial
_MISSES = 200
_WHOLE_TRIAL_EFFORT = 60_000  # in instances


def roll(fleet: Fleet, hosts: list[str] | None, max_batch: int | None, options: Options) -> dict[str, Any]:
    draft = Draft(fleet, options)
    board = draft.board
    skipped = [] if hosts is not None else [n for n, host in fleet.hosts.items() if host.state in ("unknown", "down")]
    remaining = _hardest_first(
        draft, board.eligibility.named(set(fleet.hosts if hosts is None else hosts) - {*skipped})
    )
    batches: list[dict[str, Any]] = []
    stuck = False
    while remaining:
        guard = Guard(draft)
        batch = [] if stuck else _next_batch(guard, remaining, max_batch or len(remaining))
        unplaced: list[Unplaced] = []
        if not batch:
            batch, stuck = [min(remaining)], True
            with board.draining(batch):
                unplaced = empty(guard, batch)
        batches.append({"hosts": [board.hosts[host].name for host in sorted(batch)], "plan": finish(draft, unplaced)})
        remaining = sorted(set(remaining) - set(batch), key={host: n for n, host in enumerate(remaining)}.__getitem__)
        _start_afresh(draft)
    complete = all(batch["plan"]["complete"] for batch in batches)
    return {"complete": complete, "batches": batches, "skipped": skipped}


def _hardest_first(draft: Draft, hosts: list[int]) -> list[int]:
    """As in colouring a graph and in packing bins: the most conflicts first, and then the largest."""
    board = draft.board

    def order(host: int) -> tuple[int, float, int]:
        stopping = [guest for guest in board.residents[host] if guest.instance.on_drain == "stop"]
        conflicts = sum(
            len(t.members) - 1 for guest in stopping for t in guest.tallies if t.max_unavailable is not None
        )
        return -conflicts, -sum(board.scaled(board.usable[host])[:2]), host

    return sorted(hosts, key=order)


def _start_afresh(draft: Draft) -> None:
    for step in draft.steps():
        if step.action == "stop":
            draft.switch(step.guest, "running")
    draft.strides.clear()
    draft.board.allow_no_worse()


def _next_batch(guard: Guard, remaining: list[int], most: int) -> list[int]:
    """Takes the steps that empty it. No hosts, and no steps, if none can be emptied."""
    draft = guard.draft
    batch = _grow(guard, remaining, most) or next(([host] for host in remaining if _try(guard, [host], 1)), [])
    steps = draft.undo(0)
    if len(batch) > 1 and _try(guard, batch, 5 * _QUICK):
        steps = draft.undo(0)
    effort, misses = Effort(_WHOLE_TRIAL_EFFORT), 0
    for host in reversed(remaining) if batch else ():
        if len(batch) >= most or effort.spent or misses > 12:
            break
        if host not in batch:
            effort.spend(sum(len(draft.board.residents[other]) + 1 for other in batch))
            if _try(guard, [*batch, host], _QUICK):
                batch, steps = [*batch, host], draft.undo(0)
            else:
                misses += 1
    draft.redo(steps)
    return batch


def _grow(guard: Guard, remaining: list[int], most: int) -> list[int]:
    """Empty one host more at a time, on top of the steps so far. That is cheap, though it may move a guest twice."""
    batch: list[int] = []
    misses = 0
    for host in remaining:
        if len(batch) >= most or misses > _MISSES:
            break
        if _try(guard, [*batch, host], _QUICK, bystanders=False):
            batch.append(host)
        else:
            misses += 1
    return batch


def _try(guard: Guard, hosts: list[int], patience: float, bystanders: bool = True) -> bool:
    mark = guard.draft.mark()
    with guard.board.draining(hosts):
        if is_emptied(guard, hosts, patience, bystanders):
            return True
    guard.draft.undo(mark)
    return False
