"""plan_rolling: batches of hosts, each as large as can be emptied at once."""

from __future__ import annotations

from ...fleet import Fleet
from ..options import Options
from ..plan import Batch, RollingPlan
from ..steps.draft import Draft
from .batching import next_batch
from .leaving import empty
from .plan_limits import PlanLimits
from .reasons import Unplaced
from .result import finish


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
        batch = [] if stuck else next_batch(limits, remaining, max_batch or len(remaining))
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
