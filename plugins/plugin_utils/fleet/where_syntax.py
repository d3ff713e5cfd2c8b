"""The JMESPath for what people write by the habit of Jinja, SQL or Kubernetes."""

from __future__ import annotations

import re

_QUOTED = re.compile(r"'[^']*'|`[^`]*`|\"[^\"]*\"")
_SLIPS = {
    r"[\u2018\u2019\u201c\u201d]": "put text in straight single quotes",
    r"\b(labels|resources)\.([\w.]{1,255}[-/][\w./-]{1,255}|[0-9][\w.]{0,255})": r'write \1."\2"',
    r"\b([\w.]{1,255}) +(?:not +in|notin)\b": r"write !contains(['a', 'b'], \1)",
    r"\b([\w.]{1,255}) +in\b": r"write contains(['a', 'b'], \1)",
    r"<>|!==": "write !=",
    r"(?<![=!<>])=(?![=~<>])|===": "write ==",
    r"(?<![.\w])and\b": "write && for and",
    r"(?<![.\w])or\b": "write || for or",
    r"(?<![.\w])not\b": "write !(...) for not",
    r"[=<>] *(-?[0-9]+(?:\.[0-9]+)?)(?![\w.-])": r"write `\1` for a number, or '\1' for text",
    r"= *(\w+[-/][\w./-]+|[0-9][\w.]+)": r"write '\1'",
}


def fix_for(expression: str) -> str:
    """Of an expression that does not parse."""
    bare = _QUOTED.sub("x", expression)
    for pattern, fix in _SLIPS.items():
        if found := re.search(pattern, bare, re.IGNORECASE):
            return found.expand(fix)
    return "write one like labels.disk == 'ssd' && vcpus > `16`"
