"""Bringing a known instance to what is asked, on the host where it stands."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...fleet import Instance, Keys
from ...fleet.resources import MEMORY, RESOURCES
from ..rules.allocation import Allocation
from ..rules.guest import Guest
from .draft import Draft


def fits_in_place(allocation: Allocation, guest: Guest, after: Instance) -> bool:
    """Whether its host has room for what it gains, and its new groups admit it there."""
    twin, host = allocation.guest(after), guest.host
    if any(
        new > old and new - old > room
        for new, old, room in zip(twin.size, guest.size, allocation.free[host], strict=True)
    ):
        return False
    if after.vcpus != guest.instance.vcpus and after.vcpus > allocation.hosts[host].vcpus:
        return False
    with allocation.without([guest]):
        return allocation.groups_admit(twin, host)


def change(draft: Draft, guest: Guest, after: Instance) -> bool:
    """Any of resize, rebuild and update brings all the new keys with it, so update is needed only alone."""
    if not fits_in_place(draft.allocation, guest, after):
        return False
    if after.state == "stopped":
        draft.switch(guest, "stopped")
    before = guest.instance
    changed = replace(after, state=before.state)
    actions = ["resize"] if any(getattr(before, key) != getattr(after, key) for key in RESOURCES) else []
    # An instance that was made by hand has no image on record; to learn which it was destroys nothing.
    actions += ["rebuild"] if before.image not in (None, after.image) else []
    for action in actions or (["update"] if changed != before else []):
        draft.in_place(action, guest, changed)
    draft.switch(guest, after.state)
    return True


def both(before: Instance, after: Instance) -> Instance:
    """What a host must hold for an instance that comes as one and then turns into the other."""
    sizes: Keys = {key: max(getattr(before, key), getattr(after, key)) for key in RESOURCES}
    if before.hugepages_mb or after.hugepages_mb:
        sizes["hugepages_mb"] = sizes["memory_mb"] - max(before.size[MEMORY], after.size[MEMORY])
    resources = dict(Counter(before.resources) | Counter(after.resources))
    return replace(after, **sizes, resources=resources, groups=tuple(sorted({*before.groups, *after.groups})))
