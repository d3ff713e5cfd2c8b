"""Further resources in the ledger's records: some are declared, and huge pages are observed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, cast

from ...module_utils.host.protocol import Guest, Keys, Unmanaged


def merged(*layers: Mapping[str, Any]) -> Keys:
    """The key `resources` of them all, if any has it. Of two amounts under one name, the later holds."""
    given = [layer["resources"] for layer in layers if "resources" in layer]
    return {"resources": {name: amount for some in given for name, amount in some.items()}} if given else {}


def taken_by(guests: Iterable[Guest], disk_gb: int) -> Unmanaged:
    """What unmanaged guests take of their host."""
    vcpus, memory_mb, resources = 0, 0, Counter[str]()
    for guest in guests:
        vcpus += guest["vcpus"]
        memory_mb += max(0, guest["memory_mb"] - guest.get("hugepages_mb", 0))
        resources.update(guest.get("resources", {}))
    taken = {"vcpus": vcpus, "memory_mb": memory_mb, "disk_gb": disk_gb, "resources": dict(resources)}
    return cast(Unmanaged, {key: amount for key, amount in taken.items() if amount})


def huge_pages_after(facts: Mapping[str, Any], memory_mb: int) -> Keys:
    """Those of a guest once it has that much memory. One that lies wholly in huge pages grows in them."""
    had = facts.get("hugepages_mb")
    if not had:
        return {}
    will = max(had, memory_mb) if had >= facts["memory_mb"] else had
    pages = {name: -(-count * will // had) for name, count in facts["resources"].items()}
    return {"resources": pages, "hugepages_mb": will}
