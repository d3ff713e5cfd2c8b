"""Quotas. One that is already exceeded refuses only a batch that uses more of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from ...fleet import Fleet, Instance

Use = Counter[tuple[str, str, str]]  # by project, quota and, for group_members and resources, which one


def exceeded(fleet: Fleet, removed: Iterable[Instance], added: Iterable[Instance]) -> tuple[str, str] | None:
    """The first quota that the change would go over, and a sentence on it."""
    if not fleet.quotas:
        return None
    before = _use(fleet, fleet.instances.values())
    after = before + _use(fleet, added) - _use(fleet, removed)
    for project, quota, which, used in sorted(_grown(fleet, before, after)):
        limit = _limit(fleet, project, quota, which)
        if limit is not None and used > limit:
            name = which if quota == "resources" else quota
            what = f"group {which}" if quota == "group_members" else "it"
            return name, f"Over the quota {name} of project {project}: {what} would have {used}, and may have {limit}"
    return None


def room_for(fleet: Fleet, instance: Instance) -> int | None:
    """How many more like it the quotas allow; None if any number."""
    if exceeded(fleet, (), [instance]):
        return 0
    used = _use(fleet, fleet.instances.values())
    limits = ((_limit(fleet, *key), used[key], each) for key, each in _use(fleet, [instance]).items())
    return min(((limit - taken) // each for limit, taken, each in limits if limit is not None), default=None)


def _limit(fleet: Fleet, project: str, quota: str, which: str) -> int | None:
    limits = fleet.quotas.get(project, {})
    limit = limits.get(quota, {}).get(which, -1) if quota == "resources" else limits.get(quota, -1)
    return None if limit == -1 else limit


def _use(fleet: Fleet, instances: Iterable[Instance]) -> Use:
    use: Use = Counter()
    for instance in instances:
        use[instance.project, "instances", ""] += 1
        use[instance.project, "vcpus", ""] += instance.vcpus
        use[instance.project, "memory_mb", ""] += instance.memory_mb
        for name, amount in instance.resources.items():
            use[instance.project, "resources", name] += amount
        for name in instance.groups:
            if name in fleet.groups:
                use[fleet.groups[name].project, "group_members", name] += 1
    return use


def _grown(fleet: Fleet, before: Use, after: Use) -> Iterator[tuple[str, str, str, int]]:
    groups = Counter(group.project for group in fleet.groups.values())
    for key, used in after.items():
        if used > before[key]:
            yield (*key, used)
            # A batch makes no group, but its first member is what puts one to use.
            if key[1] == "group_members" and not before[key]:
                yield key[0], "groups", "", groups[key[0]]
