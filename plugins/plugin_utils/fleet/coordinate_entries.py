"""Reads coordinates as Consul's /v1/coordinate/nodes and /v1/coordinate/datacenters give them."""

from __future__ import annotations

import difflib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from ...module_utils.errors import InputError
from ...module_utils.values import is_empty, shown

DIMENSIONS = 8  # Serf's, and so Consul's

_SCALARS = ("Error", "Adjustment", "Height")
_COORD_KEYS = ("Vec", *_SCALARS)


class CoordJson(TypedDict):
    Vec: list[float]
    Error: float
    Adjustment: float
    Height: float


class _EntryJson(TypedDict):
    Node: str
    Segment: str
    Coord: CoordJson | None


class EntryJson(_EntryJson, total=False):
    """One of Consul's /v1/coordinate/nodes."""

    Unreachable: list[str]  # ours alone


@dataclass(frozen=True)
class Coordinate:
    """In seconds, bar `error`, which has no unit."""

    vec: tuple[float, ...]
    error: float
    adjustment: float
    height: float

    def plain(self) -> CoordJson:
        return {"Vec": list(self.vec), "Error": self.error, "Adjustment": self.adjustment, "Height": self.height}


@dataclass(frozen=True)
class Entry:
    node: str
    segment: str
    coordinate: Coordinate | None
    unreachable: frozenset[str] = frozenset()
    datacenter: str | None = None  # only in a datacenter map, where `segment` holds the area

    def plain(self) -> EntryJson:
        coord = self.coordinate.plain() if self.coordinate else None
        entry: EntryJson = {"Node": self.node, "Segment": self.segment, "Coord": coord}
        return {**entry, "Unreachable": sorted(self.unreachable)} if self.unreachable else entry


def read_list(data: Any, path: str, shape: str) -> Sequence[Any]:
    if is_empty(data):
        return ()
    if isinstance(data, str):
        try:
            data = json.loads(data)
        except (ValueError, RecursionError):
            raise InputError(path, f"{shown(data)} is not JSON; give a list of {shape}") from None
    return [data] if isinstance(data, Mapping) and data else _items(data, path)


def read_entries(data: Any, path: str) -> list[Entry]:
    """Read either of Consul's lists, parsed or as JSON text."""
    entries: list[Entry] = []
    for index, item in enumerate(read_list(data, path, "{Node, Coord}")):
        if isinstance(item, Mapping) and "Coordinates" in item:
            entries.extend(_read_datacenter(item, f"{path}[{index}]"))
        elif not is_empty(item):
            entries.append(read_entry(item, path, index))
    return entries


def read_entry(item: Any, path: str, index: int = 0) -> Entry:
    """Keys beside the known ones pass, because Consul adds some from release to release."""
    if not isinstance(item, Mapping) or "Node" not in item or "Coord" not in item:
        raise InputError(f"{path}[{index}]", f"{shown(item)} is not a node's entry; write {{Node, Coord}}")
    node = read_name(item["Node"], f"{path}[{index}].Node")
    path = f"{path}[{node}]"
    cut_off = _items(item.get("Unreachable"), f"{path}.Unreachable")
    return Entry(
        node=node,
        segment=optional_name(item.get("Segment"), f"{path}.Segment"),
        coordinate=None if item["Coord"] is None else _read_coordinate(item["Coord"], f"{path}.Coord"),
        unreachable=frozenset(read_name(name, f"{path}.Unreachable") for name in cut_off),
    )


def read_name(value: Any, path: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise InputError(path, f"{shown(value)} is not a name; write a text")
    return str(value).strip()


def optional_name(value: Any, path: str) -> str:
    return "" if value in (None, "") else read_name(value, path)


def _items(value: Any, path: str) -> Sequence[Any]:
    if value is None:  # Go writes an empty list as null
        return ()
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise InputError(path, f"{shown(value)} is not a list; write one in square brackets")
    return value


def _read_datacenter(item: Mapping[str, Any], path: str) -> Iterator[Entry]:
    datacenter = read_name(item.get("Datacenter"), f"{path}.Datacenter")
    area = optional_name(item.get("AreaID"), f"{path}.AreaID")
    for index, member in enumerate(_items(item["Coordinates"], f"{path}.Coordinates")):
        entry = read_entry(member, f"{path}.Coordinates", index)
        yield replace(entry, node=entry.node.removesuffix(f".{datacenter}"), segment=area, datacenter=datacenter)


def _read_coordinate(coord: Any, path: str) -> Coordinate:
    if not isinstance(coord, Mapping):
        raise _invalid(path, f"{shown(coord)} is not a mapping; write {{Vec, Error, Adjustment, Height}}")
    for key in coord:
        if key not in _COORD_KEYS:
            nearest = difflib.get_close_matches(str(key).capitalize(), _COORD_KEYS, n=1, cutoff=0)[0]
            raise _invalid(path, f'unknown key "{key}"; did you mean {nearest}?')
    vec = coord.get("Vec")
    if isinstance(vec, str | bytes) or not isinstance(vec, Sequence) or not vec:
        raise _invalid(f"{path}.Vec", f"{shown(vec)} is not a vector; write a list of numbers")
    error, adjustment, height = (_finite(coord.get(key, 0), path, key) for key in _SCALARS)
    return Coordinate(tuple(_finite(value, path, "Vec") for value in vec), error, adjustment, height)


def _finite(value: Any, path: str, key: str) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise _invalid(f"{path}.{key}", f"{shown(value)} is not a finite number; measure the node again")
    return number


def _invalid(path: str, problem: str) -> InputError:
    return InputError(path, f"invalid coordinate: {problem}")
