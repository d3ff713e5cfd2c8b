"""Reads `quorate_fence`: one entry, or a list of them that is tried in order."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.fence import MANUAL, check_fence


@dataclass(frozen=True)
class Entry:
    agent: str
    options: dict[str, str] = field(repr=False)
    via: str | None
    timeout: float
    number: int | None = None  # its place in the list, from 1; None if it stands alone


Fence = tuple[Entry, ...]  # without `manual`, so a fence that is only that is empty


def read(given: Any, path: str) -> Fence | None:
    if not isinstance(given, (list, tuple)):
        entries = [Entry(**check_fence(given, path))] if given else []
    else:
        filled = {index: one for index, one in enumerate(given) if not values.is_empty(one) and one != {}}
        entries = [
            Entry(**check_fence(one, f"{path}[{index}]"), number=index + 1 if len(given) > 1 else None)
            for index, one in filled.items()
        ]
        for index, entry in zip(filled, entries[:-1], strict=False):
            if entry.agent == MANUAL:
                raise InputError(
                    f"{path}[{index}].agent",
                    f"is {MANUAL}, but no job waits for a person before it tries the next entry; put it last",
                )
    return tuple(entry for entry in entries if entry.agent != MANUAL) if entries else None
