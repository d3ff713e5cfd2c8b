"""Tells a slip of the fingers from a name that somebody chose."""

from __future__ import annotations

import re
from collections.abc import Iterable

_PREFIX = "quorate_"
_SHORT = len("quorate_move")  # one other letter makes another word of it
_LONG = len("quorate_candidate")  # two slips still leave it recognisable
_OWN_ENDING = re.compile(r"_.+|[0-9]+")


def meant_by(name: str, known: Iterable[str]) -> str | None:
    """The known name of which this one is a near miss."""
    typed = name.lower().replace("-", "_")
    if name.startswith("_") or len(set(_PREFIX) - set(typed[: len(_PREFIX) + 1])) > 2:
        return None
    near = [(slips, one) for one in known if (slips := _slips(typed, one)) <= _most_slips(typed, one)]
    return min(near)[1] if near else None


def _most_slips(typed: str, known: str) -> int:
    if typed.startswith(known) and _OWN_ENDING.fullmatch(typed[len(known) :]):  # quorate_instances_a, quorate_ledger2
        return 0
    if len(typed) == len(known) <= _SHORT and sorted(typed) != sorted(known):
        return 0
    return 2 if len(known) >= _LONG else 1


def _slips(typed: str, known: str) -> int:
    """The fewest letters to add, drop, change, or swap with the next."""
    table = [list(range(row, row + len(known) + 1)) for row in range(len(typed) + 1)]
    for row, letter in enumerate(typed, start=1):
        for column, wanted in enumerate(known, start=1):
            ways = [table[row - 1][column] + 1, table[row][column - 1] + 1]
            ways.append(table[row - 1][column - 1] + (letter != wanted))
            if row > 1 and column > 1 and (typed[row - 2], letter) == (wanted, known[column - 2]):
                ways.append(table[row - 2][column - 2] + 1)
            table[row][column] = min(ways)
    return table[-1][-1]
