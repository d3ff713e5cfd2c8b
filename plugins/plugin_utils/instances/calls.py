"""Requests to the agent on each host, and what a run learns from its replies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...module_utils.errors import Refusal
from ..state.records import Record
from .cluster import Replies, Run, Sighting


def requests(run: Run, hosts: Iterable[str], **more: Any) -> dict[str, Record]:
    """Requests that only look."""
    digests = defaultdict(list)
    for record in run.books.instances.values():
        digests[record["host"]].append(record["digest"])
    shared = {
        "provider": run.declared.provider,
        "cluster": run.ledger.cluster,
        "ledger": run.identity and run.identity.id,
        "probe": sorted(run.probed),
        "timeout": run.options.step_timeout,
        "parallel": run.options.max_parallel,
        **more,
    }
    return {
        name: {
            "name": name,
            "state_dir": run.hosts[name].state_dir,
            "settings": run.hosts[name].settings,
            "known_digests": digests[name],
            **shared,
        }
        for name in sorted(hosts)
    }


def with_orders(run: Run, orders: dict[str, list[Record]]) -> dict[str, Record]:
    return {
        name: {**request, "boot": run.sightings[name].boot, "orders": orders[name]}
        for name, request in requests(run, orders, token=run.token).items()
    }


def absorb(run: Run, replies: Replies) -> None:
    """A refusal is not silence: it ends the run."""
    for name, reply in replies.items():
        if observation := reply.get("observation"):
            guests = {guest["uuid"]: guest for guest in observation["guests"]}
            run.sightings[name] = Sighting(
                boot=reply["boot"],
                stamp=reply["stamp"],
                facts=observation["host"],
                left_disk_gb=observation["left_disk_gb"],
                guests=guests,
                pools=observation.get("pools", {}),
                addresses=observation.get("addresses", []),
                free=observation.get("free", {}),
                unreadable=observation["unreadable"],
            )
            run.silent.pop(name, None)
        else:
            run.sightings.pop(name, None)
            run.silent[name] = reply.get("silent") or reply.get("error") or "it refused"
    refuse([reply["refused"]["message"] for reply in replies.values() if reply.get("refused")])


def refuse(messages: list[str]) -> None:
    if messages:
        others = f" ({len(messages) - 1} more of the hosts refused too)" if len(messages) > 1 else ""
        raise Refusal(messages[0] + others)


def errors(reply: Record, count: int) -> list[str | None]:
    """For each of `count` orders, None if it was carried out."""
    if "silent" in reply:
        return [f"the host stopped answering ({reply['silent']})"] * count
    return [None if result["ok"] else result["error"] for result in reply["results"]]
