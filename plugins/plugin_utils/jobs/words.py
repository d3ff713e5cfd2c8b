"""Small pieces of sentences."""

from __future__ import annotations

from collections.abc import Iterable

MAX_LISTED = 20


def listed(names: Iterable[str]) -> str:
    every = sorted(names)
    more = f" and {len(every) - MAX_LISTED} more" if len(every) > MAX_LISTED else ""
    return ", ".join(every[:MAX_LISTED]) + more
