"""Readers of single values as people type them. Each takes the value and the place to name in an error."""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Collection, Mapping
from typing import Any

from .errors import InputError

MAX_NAME_LENGTH = 255
MAX_NUMBER = 10**15

_DECIMAL = r"[0-9]{1,18}(?:\.[0-9]{1,18})?"
_NUMBER = re.compile(rf"[+-]?{_DECIMAL}")
_SIZE = re.compile(rf"({_DECIMAL})\s{{0,4}}([kmgtp])(?:i?b|i)?", re.IGNORECASE | re.ASCII)
_UNIT_BYTES = {unit: 1024**power for power, unit in enumerate("kmgtp", start=1)}
_FLAGS = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(("false", "no", "off", "n", "0"), False)

MIB = 1024**2
GIB = 1024**3


class Numeral(int):
    """A whole number that was typed with other characters than its digits, as YAML's 010 for 8."""

    typed: str

    def __new__(cls, number: int, typed: str = "") -> Numeral:
        found = super().__new__(cls, number)
        found.typed = typed
        return found


def check_numeral(value: Any, path: str) -> None:
    """For a value that names something."""
    if isinstance(value, Numeral):
        raise InputError(
            path, f"YAML reads {value.typed} as the number {value:d}; write '{value.typed}', or else {value:d}"
        )


def shown(value: Any) -> str:
    """A value as an error message quotes it: short, and on one line."""
    if isinstance(value, str):
        cut = value if len(value) <= 60 else value[:57] + "..."
        return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in cut) + '"'
    if isinstance(value, int) and abs(value) > 10**30:
        return "a number of over 30 digits"
    try:
        return reprlib.repr(value)
    except ValueError:  # it holds a number that Python refuses to print
        return "a value with a very long number"


def is_empty(value: Any) -> bool:
    """A key left empty means the same as a key left out."""
    return value is None or (isinstance(value, str) and not value.strip())


def suggestion(word: str, known: Collection[str]) -> str:
    """The end of a sentence about an unknown word: the nearest known one, or what there is."""
    import difflib  # slow to import, and most calls to a host need none

    nearest = difflib.get_close_matches(word[:MAX_NAME_LENGTH].lower(), list(known), n=1)
    if nearest:
        return f"did you mean {nearest[0]}?"
    listed = sorted(known)
    return "known: " + ", ".join(listed[:30]) + (", ..." if len(listed) > 30 else "") if listed else "there is none"


def text(value: Any, path: str) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) <= 10**30:
        return str(value)
    raise InputError(path, f"{shown(value)} is not text; put it in quotes")


def name(value: Any, path: str) -> str:
    """Any printable text that is safe as a file's name, an argument, and an entry of a list typed as text."""
    check_numeral(value, path)
    found = text(value, path)
    if not found:
        raise InputError(path, "the name is empty; give one")
    if len(found) > MAX_NAME_LENGTH:
        raise InputError(path, f"{shown(found)} has {len(found)} characters; a name has at most {MAX_NAME_LENGTH}")
    if not found.isprintable():
        raise InputError(path, f"{shown(found)} holds a line break or another control character; remove it")
    if found[0] == "-" or "/" in found or "," in found or found in (".", ".."):
        raise InputError(path, f"{shown(found)} cannot be a name; choose one with no slash, comma or leading dash")
    return found


def entries(value: Any, path: str) -> list[Any]:
    """A list, one entry, or comma- or line-separated text. Empty entries are dropped."""
    if isinstance(value, str):
        value = re.split(r"[,\r\n]", value)
    elif not isinstance(value, (list, tuple)):
        if isinstance(value, Mapping):
            raise InputError(path, f"{shown(value)} is a mapping; write a list")
        value = [value]
    return [entry for entry in value if not is_empty(entry)]


def names(value: Any, path: str) -> list[str]:
    """The names in `entries`, each once, in order."""
    return list(dict.fromkeys(name(entry, path) for entry in entries(value, path)))


def number(value: Any, path: str, least: float = 0) -> float:
    found = float(value) if isinstance(value, str) and _NUMBER.fullmatch(value.strip()) else value
    if (
        isinstance(found, bool)
        or not isinstance(found, (int, float))
        or (isinstance(found, float) and math.isnan(found))
    ):
        raise InputError(path, f"{shown(value)} is not a number; write digits, such as 2")
    if found < least:
        raise InputError(path, f"{shown(value)} is too small; write at least {least:g}")
    if found > MAX_NUMBER:
        raise InputError(path, f"{shown(value)} is too large; write at most {MAX_NUMBER}")
    return found


def whole(value: Any, path: str, least: int = 0) -> int:
    found = number(value, path, least)
    if found != int(found):
        raise InputError(path, f"{shown(value)} is not a whole number; round it")
    return int(found)


def flag(value: Any, path: str) -> bool:
    found = _FLAGS.get(str(value).strip().lower()) if isinstance(value, str) or value in (0, 1) else None
    if found is None:
        raise InputError(path, f"{shown(value)} is neither true nor false; write one of them")
    return found


def choice(value: Any, path: str, choices: Collection[str]) -> str:
    """One of the keywords, whatever its letter case, and with a dash for an underscore or the reverse."""
    if isinstance(value, str):
        typed = re.sub(r"[_ ]", "-", value.strip().lower())
        for keyword in choices:
            if typed == keyword.lower().replace("_", "-"):
                return keyword
    raise InputError(path, f"{shown(value)} is not allowed; write one of {', '.join(choices)}")


def size(value: Any, path: str, unit: int) -> int:
    """A size such as `8 GB`, in binary units, as a count of `unit` bytes, rounded up."""
    from fractions import Fraction  # slow to import, and most calls to a host need none

    match = _SIZE.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match:
        raise InputError(path, f"{shown(value)} is not a size; write 8GiB or 8192MiB")
    return whole(math.ceil(Fraction(match[1]) * _UNIT_BYTES[match[2].lower()] / unit), path)


def mapping(value: Any, path: str) -> dict[Any, Any]:
    if is_empty(value):
        return {}
    if not isinstance(value, Mapping):
        raise InputError(path, f"{shown(value)} is not a mapping; write key: value pairs")
    return dict(value)


def keys(value: Any, path: str, known: Collection[str]) -> dict[str, Any]:
    """A mapping that has only known keys, without those left empty."""
    found = mapping(value, path)
    for key in found:
        if key not in known:
            word = key if isinstance(key, str) else shown(key)
            raise InputError(path, f"unknown key {shown(key)}; {suggestion(word, known)}")
    return {key: entry for key, entry in found.items() if not is_empty(entry)}
