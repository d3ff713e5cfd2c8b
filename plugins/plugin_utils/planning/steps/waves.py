"""Packs a draft's steps into as few waves as their order allows, so that each wave is safe in any order.

A step goes into the earliest wave from which on all that it takes is free. What it takes counts from its own wave;
what it gives up, from the next.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from ..rules.guest import NOWHERE, GroupUsage, Guest
from ..rules.mobility import moves_cold
from .draft import Draft, Step


def pack(draft: Draft) -> list[list[Step]]:
    steps = draft.steps()
    if all(step.action == "create" for step in steps):
        return [steps] if steps else []
    packer = _Packer(draft)
    for stride in draft.undo(0):
        packer.add(stride)
    return [packer.waves[number] for number in sorted(packer.waves)]


class _Packer:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.allocation = draft, draft.allocation
        self.waves: dict[int, list[Step]] = defaultdict(list)
        self.changes: dict[Hashable, Counter[int]] = defaultdict(Counter)  # in the use of a thing, by wave
        self.since: dict[Hashable, int] = defaultdict(int)  # the first wave in which something is so
        self.migrating: Counter[tuple[GroupUsage, int]] = Counter()

    def add(self, stride: list[Step]) -> None:
        pairs = [(step, self.allocation.guest(step.after)) for step in stride]
        takes = Counter[Hashable]()
        slack: dict[Hashable, int] = {}
        for step, twin in pairs:
            for thing, amount, free in self._takes(step, twin):
                takes[thing] += amount
                slack[thing] = free
        wave = max(
            [self._earliest(thing, slack[thing] - amount) for thing, amount in takes.items()]
            + [wave for step, twin in pairs for wave in self._waits(step, twin)]
        )
        migrating = Counter(t for step in stride if step.action == "migrate" for t in step.guest.usages)
        while any(self.migrating[t, wave] + n > (t.group.max_moving or len(t.members)) for t, n in migrating.items()):
            wave += 1
        self.migrating.update({(usage, wave): count for usage, count in migrating.items()})
        for thing, amount in takes.items():
            self.changes[thing][wave] += amount
        for step, twin in pairs:
            self._record(step, twin, wave)
        self.draft.strides[-len(stride) :] = [stride]
        self.waves[wave] += stride

    def _earliest(self, thing: Hashable, slack: int) -> int:
        """Walk back in time from the end, where `slack` is left over, until it would not be."""
        changes = self.changes.get(thing, Counter())
        for wave in sorted(changes, reverse=True):
            slack += changes[wave]
            if slack < 0 and changes[wave] < 0:
                return wave
        return 0

    def _takes(self, step: Step, twin: Guest) -> Iterator[tuple[Hashable, int, int]]:
        """Each thing, how much of it the step takes, and how much is free once all earlier steps are done."""
        if step.target == NOWHERE:
            return
        guest, stays = step.guest, step.source == step.target
        for resource, room in enumerate(self.allocation.free[step.target]):
            amount = twin.size[resource] - (guest.size[resource] if stays else 0)
            if amount > 0:
                yield (step.target, resource), amount, room
        for usage in twin.usages:
            here = usage.present.get(usage.domain_of[step.target], ())
            if usage.binds and usage.apart and twin.key not in here:
                yield (usage, usage.domain_of[step.target]), 1, usage.group.max_per_scope - len(here)
            if usage.max_unavailable is not None and self._away_during(step) and not self._away_before(step, usage):
                yield usage, 1, usage.max_unavailable - usage.unavailable()

    def _away_before(self, step: Step, usage: GroupUsage) -> bool:
        return step.guest in usage.members and (step.before.state == "stopped" or step.source in self.allocation.down)

    def _away_during(self, step: Step) -> bool:
        cold = step.action == "migrate" and moves_cold(self.allocation, step.before, step.source)
        return cold or step.after.state == "stopped"

    def _waits(self, step: Step, twin: Guest) -> Iterator[int]:
        yield self.since[step.guest]
        if step.target == NOWHERE:
            return
        for usage in twin.usages:
            if usage.binds and not (
                step.source == step.target and step.guest in usage.members and step.guest.key == twin.key
            ):
                domain = usage.domain_of[step.target]
                if usage.worsens(twin, step.target) or (not usage.apart and domain not in usage.present):
                    # Only what the group's earlier steps did makes this one right.
                    yield self.since[usage, "settled"]
                yield self.since[usage, domain, twin.key if usage.apart else None, "there"]

    def _record(self, step: Step, twin: Guest, wave: int) -> None:
        guest, stays, done = step.guest, step.source == step.target, wave + 1
        for resource, amount in enumerate(guest.size if step.source != NOWHERE else ()):
            freed = amount - (twin.size[resource] if stays else 0)
            if freed > 0:
                self.changes[step.source, resource][done] -= freed
        left, key = (guest.usages if step.source != NOWHERE else ()), guest.key
        joined = twin.usages if step.target != NOWHERE else ()
        for usage in dict.fromkeys((*left, *joined)):
            away = self._away_before(step, usage) or (usage in joined and self._away_during(step))
            if away and not (usage in joined and step.after.state == "stopped"):
                self.changes[usage][done] -= 1
        for usage in joined:
            domain = usage.domain_of[step.target]
            if (twin.key not in usage.present.get(domain, ())) if usage.apart else (domain not in usage.present):
                self.since[usage, domain, twin.key if usage.apart else None, "there"] = done if left else wave
        self.draft.take([step])
        self.since[guest] = done
        if not stays or left != joined or key != twin.key:
            for usage in left:
                self._record_departure(usage, step.source, key, done)

    def _record_departure(self, usage: GroupUsage, host: int, key: str, done: int) -> None:
        domain = usage.domain_of[host]
        self.since[usage, "settled"] = max(self.since[usage, "settled"], done)
        gone = self.since[usage, domain, key, "gone"] = max(self.since[usage, domain, key, "gone"], done)
        if usage.apart and usage.counts(host) and key not in usage.present.get(domain, ()):
            self.changes[usage, domain][gone] -= 1
