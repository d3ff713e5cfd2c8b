"""plan_rolling: batches of hosts, each as large as can be emptied at once."""

from __future__ import annotations

from ...fleet import Fleet
from ..effort import Effort
from ..options import Options
from ..plan import Batch, RollingPlan
from ..steps.draft import Draft
from .leaving import empty, is_emptied
from .plan_limits import PlanLimits
from .reasons import Unplaced
from .result import finish

_QUICK = 0.02  # the patience for a mere trial
_MISSES = 200
_WHOLE_TRIAL_EFFORT = 60_000  # in instances


def roll(fleet: Fleet, hosts: list[str] | None, max_batch: int | None, options: Options) -> RollingPlan:
    draft = Draft(fleet, options)
    allocation = draft.allocation
    skipped = [] if hosts is not None else [n for n, host in fleet.hosts.items() if host.state in ("unknown", "down")]
    remaining = _hardest_first(
        draft, allocation.eligibility.named(set(fleet.hosts if hosts is None else hosts) - {*skipped})
    )
    batches: list[Batch] = []
    stuck = False
    while remaining:
        limits = PlanLimits(draft)
        batch = [] if stuck else _next_batch(limits, remaining, max_batch or len(remaining))
        unplaced: list[Unplaced] = []
        if not batch:
            batch, stuck = [min(remaining)], True
            with allocation.draining(batch):
                unplaced = empty(limits, batch)
        batches.append(
            {"hosts": [allocation.hosts[host].name for host in sorted(batch)], "plan": finish(draft, unplaced)}
        )
        remaining = sorted(set(remaining) - set(batch), key={host: n for n, host in enumerate(remaining)}.__getitem__)
        _start_afresh(draft)
    complete = all(batch["plan"]["complete"] for batch in batches)
    return {"complete": complete, "batches": batches, "skipped": skipped}


def _hardest_first(draft: Draft, hosts: list[int]) -> list[int]:
    """As in colouring a graph and in packing bins: the most conflicts first, and then the largest."""
    allocation = draft.allocation

    def order(host: int) -> tuple[int, float, int]:
        stopping = [guest for guest in allocation.residents[host] if guest.instance.on_drain == "stop"]
        conflicts = sum(len(t.members) - 1 for guest in stopping for t in guest.usages if t.max_unavailable is not None)
        return -conflicts, -sum(allocation.scaled(allocation.usable[host])[:2]), host

    return sorted(hosts, key=order)


def _start_afresh(draft: Draft) -> None:
    for step in draft.steps():
        if step.action == "stop":
            draft.switch(step.guest, "running")
    draft.strides.clear()
    draft.allocation.allow_no_worse()


def _next_batch(limits: PlanLimits, remaining: list[int], most: int) -> list[int]:
    """Takes the steps that empty it. No hosts, and no steps, if none can be emptied."""
    draft = limits.draft
    batch = _grow(limits, remaining, most) or next(([host] for host in remaining if _try(limits, [host], 1)), [])
    steps = draft.undo(0)
    if len(batch) > 1 and _try(limits, batch, 5 * _QUICK):
        steps = draft.undo(0)
    effort, misses = Effort(_WHOLE_TRIAL_EFFORT), 0
    for host in reversed(remaining) if batch else ():
        if len(batch) >= most or effort.spent or misses > 12:
            break
        if host not in batch:
            effort.spend(sum(len(draft.allocation.residents[other]) + 1 for other in batch))
            if _try(limits, [*batch, host], _QUICK):
                batch, steps = [*batch, host], draft.undo(0)
            else:
                misses += 1
    draft.redo(steps)
    return batch


def _grow(limits: PlanLimits, remaining: list[int], most: int) -> list[int]:
    """Empty one host more at a time, on top of the steps so far. That is cheap, though it may move a guest twice."""
    batch: list[int] = []
    misses = 0
    for host in remaining:
        if len(batch) >= most or misses > _MISSES:
            break
        if _try(limits, [*batch, host], _QUICK, bystanders=False):
            batch.append(host)
        else:
            misses += 1
    return batch


def _try(limits: PlanLimits, hosts: list[int], patience: float, bystanders: bool = True) -> bool:
    mark = limits.draft.mark()
    with limits.allocation.draining(hosts):
        if is_emptied(limits, hosts, patience, bystanders):
            return True
    limits.draft.undo(mark)
    return False
