"""Small pieces of sentences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def abridged(names: Sequence[str], most: int = 8, separator: str = ", ") -> str:
    """In the order given, such as `a, b and 3 more`."""
    return separator.join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def listed(names: Iterable[str]) -> str:
    return abridged(sorted(names), most=20)
