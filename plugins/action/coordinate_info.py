"""See modules/coordinate_info.py."""

from __future__ import annotations

import re
from typing import Any, ClassVar

from ..module_utils import values
from ..module_utils.errors import InputError
from ..plugin_utils.coordinates.measuring.table import Table
from ..plugin_utils.coordinates.zones import Atlas
from ..plugin_utils.fleet.coordinate_entries import optional_name
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect

# Consul's
DEFAULT_WAIT = 300
MAX_WAIT = 600

_UNITS = {"ms": 0.001, "s": 1, "m": 60}


class ActionModule(LedgerAction):
    OPTIONS = ("node", "segment", "near", "near_zone", "index", "wait")
    ALIASES: ClassVar = {"nodes": "node", "timeout": "wait"}

    def act(self) -> dict[str, Any]:
        options = self.options
        near, near_zone = (
            values.text(options[name], f"coordinate_info.{name}") if name in options else None
            for name in ("near", "near_zone")
        )
        if near and near_zone:
            raise InputError("coordinate_info", "near and near_zone are both given; keep one")
        names = {name.lower() for name in values.names(options.get("node"), "coordinate_info.node")}
        segment = self.arguments.get("segment")  # "" is a segment too
        segment = None if segment is None else optional_name(segment, "coordinate_info.segment")
        index = values.whole(options.get("index", 0), "coordinate_info.index")
        wait = _seconds(options.get("wait", DEFAULT_WAIT), "coordinate_info.wait")
        with connect(self.settings) as ledger:
            table = Table(ledger)
            table.wait_beyond(index, wait)
            atlas = Atlas(table.with_zones(), near, near_zone)
        nodes = [
            entry
            for entry in atlas.nodes()
            if (not names or entry["Node"].lower() in names) and segment in (None, entry["Segment"])
        ]
        return {
            "changed": False,
            "nodes": nodes,
            "datacenters": atlas.datacenters(),
            "index": table.index,
            "timed_out": table.index <= index,
        }


def _seconds(value: Any, path: str) -> float:
    match = re.fullmatch(r"([\d.]+) ?(ms|s|m)", str(value).strip().lower())
    seconds = values.number(match[1], path) * _UNITS[match[2]] if match else values.number(value, path)
    if seconds > MAX_WAIT:
        raise InputError(path, f"{values.shown(value)} is too long; write at most 10m, and ask again after that")
    return seconds
