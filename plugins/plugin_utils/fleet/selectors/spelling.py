"""Whether two values are likely one, written in two ways."""

from __future__ import annotations

import json
import re
import unicodedata
from typing import Any

_FLAGS = {"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}


def folded(value: Any) -> str:
    """Without letter case, spaces and type."""
    return "".join(unicodedata.normalize("NFKC", str(value)).casefold().split())


def unquoted(value: Any) -> set[str]:
    """What YAML, or a person, might take it for without its quotes; folded."""
    text = folded(value)
    if text in _FLAGS:
        return {_FLAGS[text]}
    if re.fullmatch("0x[0-9a-f]{1,16}", text):
        return {str(int(text, 16))}
    if not re.fullmatch(r"[+-]?[0-9]{1,15}(\.[0-9]{1,15})?", text):
        return set()
    number = float(text)
    octal = [str(int(text, 8))] if re.fullmatch("0[0-7]+", text) else []
    return {str(number), *([str(int(number))] if number.is_integer() else []), *octal}


def are_alike(one: Any, other: Any) -> bool:
    return folded(one) == folded(other) or _may_stand_for(one, other) or _may_stand_for(other, one)


def _may_stand_for(value: Any, other: Any) -> bool:
    """The texts 1.10 and 1.1 are two versions. But a rack that YAML read as the number 8 is text by now."""
    if isinstance(other, str) and not folded(value).isdigit():
        return False
    return folded(other) in unquoted(value) and (not isinstance(other, str) or other.strip().isdigit())


def as_literal(value: Any) -> str:
    """As it is written in a JMESPath expression."""
    if isinstance(value, str):
        return "'" + value[:60].replace("'", "\\'") + "'"
    return f"`{json.dumps(value)[:60]}`"
