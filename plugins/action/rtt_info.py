"""Looks the peers up in the inventory, then runs modules/rtt_info.py."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from ..module_utils import values
from ..module_utils.probe import Peer, read_peers
from ..plugin_utils.compat.action import Action
from ..plugin_utils.coordinates.measuring.inventory import endpoint_of


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        options = values.keys(self.arguments, "rtt_info", ("peers", "source", "port", "count", "deadline"))
        hosts = set(self.variables.members("all"))
        prober = self.target_host
        here = endpoint_of(self.variables_of(prober) if prober in hosts else self.variables, self.transport)

        def located(peer: Peer) -> Peer:
            if peer.address or peer.name not in hosts:
                return peer
            known = endpoint_of(self.variables_of(peer.name), self.transport).seen_from(here)
            if peer.port or "port" in options:
                return replace(peer, address=known.address)
            return replace(known, accept_refusal=known.accept_refusal or peer.accept_refusal)

        source = values.text(options.get("source", prober), "rtt_info.source")
        if "peers" in self.arguments:
            peers = read_peers(options.get("peers"), "rtt_info.peers")
            options["peers"] = [asdict(located(peer)) for peer in peers if peer.name != source]
        options["source"] = source
        return self.run_module("rtt_info", options)
