"""See modules/coordinate.py."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils import values
from ..module_utils.errors import InputError, Refusal
from ..plugin_utils.coordinates.measuring.inventory import zone_of
from ..plugin_utils.coordinates.measuring.table import Table
from ..plugin_utils.coordinates.updates import BATCH_SIZE, MAX_BATCHES, Update, read_updates
from ..plugin_utils.fleet.coordinate_entries import optional_name
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect
from ..plugin_utils.words import abridged


class ActionModule(LedgerAction):
    OPTIONS = ("updates", "node", "segment", "coord", "state", "batch_size", "max_batches")
    ALIASES: ClassVar = {"coordinates": "updates"}

    def act(self) -> dict[str, Any]:
        options = self.options
        batch_size = values.whole(options.get("batch_size", BATCH_SIZE), "coordinate.batch_size", least=1)
        max_batches = values.whole(options.get("max_batches", MAX_BATCHES), "coordinate.max_batches", least=1)
        state = values.choice(options.get("state", "present"), "coordinate.state", ("present", "absent"))
        updates = self._updates() if state == "present" else self._removals()
        with connect(self.settings) as ledger:
            table = Table(ledger)
            written = table.write(updates, batch_size, max_batches, pretend=self.check_mode)
        discarded = len(written.discarded)
        warning = (
            f"Discarded {discarded} coordinate updates beyond {max_batches} batches of {batch_size}; "
            "call again with the same updates, or raise max_batches"
        )
        return {
            "changed": written.count > 0,
            "written": written.count,
            "batches": written.batches,
            "discarded": discarded,
            "index": table.index,
            **({"warnings": [warning]} if discarded else {}),
        }

    def _updates(self) -> list[Update]:
        options = self.options
        single = {key.capitalize(): options[key] for key in ("node", "segment", "coord") if key in options}
        if bool(single) == ("updates" in options) or (single and not {"Node", "Coord"} <= set(single)):
            raise InputError("coordinate", "give either updates, or node and coord")
        entries = read_updates(options.get("updates", single), "coordinate" if single else "coordinate.updates")
        hosts = self._hosts([entry.node for entry in entries])
        zones = {host: zone_of(self.variables_of(host)) for host in set(hosts.values())}
        return [Update.of(entry, hosts[entry.node], zones[hosts[entry.node]]) for entry in entries]

    def _removals(self) -> list[Update]:
        options = self.options
        if "node" not in options or "updates" in options or "coord" in options:
            raise InputError("coordinate", "state: absent takes node, and no updates or coord; name the node")
        segment = self.arguments.get("segment")  # "" is a segment too
        segment = None if segment is None else optional_name(segment, "coordinate.segment")
        hosts = self._hosts(values.names(options["node"], "coordinate.node"))
        return [Update(host, segment, None) for host in hosts.values()]

    def _hosts(self, nodes: list[str]) -> dict[str, str]:
        """Each node's name in the inventory. Like Consul, this ignores letter case."""
        members = self.variables.members("all")
        spellings = {host.lower(): host for host in members} | {host: host for host in members}
        hosts = {node: spellings.get(node) or spellings.get(node.lower(), "") for node in nodes}
        if strangers := [node for node, host in hosts.items() if not host]:
            raise Refusal(
                f"Permission denied: this run's inventory does not hold {abridged(strangers)}, so nothing was written; "
                "leave those nodes out, or run with the inventory that holds them"
            )
        return hosts
