"""Reads a program's arguments as people type them."""

from __future__ import annotations

import shlex
from typing import Any

from ..errors import InputError
from ..values import shown


def words(value: Any, path: str) -> list[str]:
    """A list is taken as it is, and text is split as a shell would, with nothing expanded."""
    if isinstance(value, str):
        try:
            value = shlex.split(value)
        except ValueError:
            raise InputError(path, "a quote is not closed; close it, or write a list") from None
    if not isinstance(value, (list, tuple)):
        raise InputError(path, f"{shown(value)} is not a list; write one, with a word in each entry")
    for index, word in enumerate(value):
        if isinstance(word, bool) or not isinstance(word, (str, int, float)):
            raise InputError(f"{path}[{index}]", f"{shown(word)} is not text; put it in quotes")
        if "\0" in str(word):
            raise InputError(f"{path}[{index}]", "it holds a NUL character; remove it")
    return [str(word) for word in value]
