"""How a whole number was typed. YAML reads 010 as 8 and 1:30 as 90, also where a name was meant."""

from __future__ import annotations

import linecache
import re

import yaml

from ...module_utils.values import Numeral

_NUMBER = re.compile(r"(?:&\S+\s+)?([+-]?[0-9][0-9a-fA-Fx_:]*?):?(?![0-9a-fA-Fx_:])")


def as_typed(value: int) -> int:
    """A Numeral if its file spells it otherwise. Only from ansible-core 2.19 does a number know its place in a file."""
    number = int(value)
    for tag in getattr(value, "_ansible_tags_mapping", {}).values():
        if getattr(tag, "path", None) and tag.line_num and tag.col_num:
            typed = _NUMBER.match(linecache.getline(tag.path, tag.line_num), tag.col_num - 1)
            # The file may be vaulted, or the place that of a template whose result this is.
            if typed and typed[1] != str(number) and yaml.safe_load(typed[1]) == number:
                return Numeral(number, typed[1])
    return number
