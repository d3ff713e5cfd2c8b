"""Reads synchronous_standby_names: `a, b`, `2 (a, b)`, `FIRST 2 (a, b)` and `ANY 2 (a, b)`."""

from __future__ import annotations

import re

from ...errors import QuorateError

_NAME = r'"(?:[^"]|"")*"|[^\s,()"]+'
_LIST = re.compile(rf"\s*(?:{_NAME})\s*(?:,\s*(?:{_NAME})\s*)*")
_COUNTED = re.compile(r"\s*(?:(?:first|any)\s+)?([0-9]+)\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)


def parse(setting: str) -> tuple[int, list[str]]:
    """How many standbys must acknowledge a commit, and the names of those that may.

    FIRST and ANY come to the same here: whenever one standby is away, the next on the list takes its place.
    PostgreSQL ignores the letter case even of a quoted name.
    """
    counted = _COUNTED.fullmatch(setting)
    count, names = (int(counted[1]), counted[2]) if counted else (1, setting)
    if not _LIST.fullmatch(names):
        raise QuorateError(f"synchronous_standby_names = '{setting}' cannot be read; fix it")
    unquoted = (name[1:-1].replace('""', '"') if name[0] == '"' else name for name in re.findall(_NAME, names))
    return count, [name.lower() for name in unquoted]
