"""The values that a fleet's hosts have, under each of their keys."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..model import TOPOLOGY, Host
from .spelling import are_alike, folded, unquoted

Path = tuple[str, ...]

ENTRY = "\n[]"  # in a path: any entry of a list. No key of a host holds a line break.
KEY = "\nkey"  # and any key of a mapping


class Seen(NamedTuple):
    value: Any
    host: str  # the first that has it
    path: Path


class HostValues:
    """A key's values are gathered when it is first asked about."""

    def __init__(self, hosts: Iterable[Host]) -> None:
        self.hosts = list(hosts)
        self._gathered: set[str] = set()
        self._seen: dict[Path, dict[tuple[type, Any], Seen]] = defaultdict(dict)

    def at(self, path: Path) -> list[Seen]:
        """The distinct scalars."""
        return list(self._by_value(path).values())

    def like(self, value: Any, path: Path) -> Seen | None:
        """Another spelling of a value that no host has."""
        seen = self._by_value(path)
        if any((kind, value) in seen for kind in ((int, float) if type(value) in (int, float) else (type(value),))):
            return None
        return next((one for one in seen.values() if are_alike(one.value, value)), None)

    def _by_value(self, path: Path) -> dict[tuple[type, Any], Seen]:
        if path[0] not in self._gathered:
            self._gathered.add(path[0])
            for host in self.hosts:
                self._add(getattr(host, path[0]), host.name, path[:1])
        return self._seen.get(path, {})

    def near_twins(self) -> Iterator[tuple[Seen, Seen]]:
        """Racks, zones, cells, labels and labels' keys that are written in two ways."""
        for key in TOPOLOGY:
            # A label of that name stands in for the key.
            labelled = (one._replace(value=str(one.value)) for one in self.at(("labels", key)))
            yield from _twins([*self.at((key,)), *labelled])
        for path in [path for path in self._seen if path[0] == "labels"]:
            yield from _twins(self.at(path))

    def _add(self, value: Any, host: str, path: Path) -> None:
        if isinstance(value, dict):
            for key, entry in value.items():
                self._add(key, host, (*path, KEY))
                self._add(entry, host, (*path, key))
        elif isinstance(value, (list, tuple)):
            for entry in value:
                self._add(entry, host, (*path, ENTRY))
        elif value is not None and (type(value), value) not in self._seen[path]:
            self._seen[path][type(value), value] = Seen(value, host, path)


def _twins(values: list[Seen]) -> Iterator[tuple[Seen, Seen]]:
    first: dict[str, Seen] = {}
    for seen in values:
        earlier = first.setdefault(folded(seen.value), seen)
        if repr(earlier.value) != repr(seen.value):
            yield earlier, seen
    for text, seen in first.items():
        for other in sorted(unquoted(seen.value).intersection(first) - {text}):
            if are_alike(seen.value, first[other].value):
                yield first[other], seen


def written(path: Path) -> str:
    return ".".join(str(part) for part in path if part not in (ENTRY, KEY))
