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


def gib(mib: float, decimals: int = 3) -> str:
    """The number of GiB, without its unit. Three decimals tell any two sizes in MiB apart."""
    return f"{mib / 1024:,.{decimals}f}".rstrip("0").rstrip(".")


def span(seconds: float) -> str:
    """In the largest unit that it is a whole number of."""
    length, unit = next((one for one in ((86400, "d"), (3600, "h"), (60, "min")) if not seconds % one[0]), (1, "s"))
    return f"{seconds / length:g} {unit}"


def moment(time: str) -> str:
    """A time of the records, to the minute."""
    return f"{time[:10]} {time[11:16]} UTC"
