"""libpq's connection strings, in both spellings."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, unquote, urlsplit

_PAIR = re.compile(r"\s*(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s'\\])(?:\\.|[^\s\\])*|$))", re.DOTALL)


def parse(text: str) -> dict[str, str]:
    """Raises ValueError, which does not quote the text."""
    text = text.strip()
    if text.startswith(("postgresql://", "postgres://")):
        return _parse_uri(text)
    found, at = {}, 0
    while at < len(text):
        if not (pair := _PAIR.match(text, at)):
            raise ValueError("not a connection string")
        found[pair[1]] = re.sub(r"\\(.)", r"\1", pair[2] or pair[3] or "", flags=re.DOTALL)
        at = pair.end()
    return found


def spell(settings: dict[str, str]) -> str:
    return " ".join(f"{key}={_quoted(value)}" for key, value in settings.items())


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[^\s'\\]+", value) else "'" + re.sub(r"(['\\])", r"\\\1", value) + "'"


def _parse_uri(text: str) -> dict[str, str]:
    uri = urlsplit(text)
    login, _at, places = uri.netloc.rpartition("@")
    user, _colon, password = login.partition(":")
    split = [re.fullmatch(r"\[?(.*?)\]?(?::([0-9]*))?", place) for place in places.split(",")]
    hosts, ports = (",".join(place[part] or "" for place in split if place) for part in (1, 2))
    parts = {"user": user, "password": password, "host": hosts, "port": ports, "dbname": uri.path[1:]}
    return {**{key: unquote(value) for key, value in parts.items() if value}, **dict(parse_qsl(uri.query))}
