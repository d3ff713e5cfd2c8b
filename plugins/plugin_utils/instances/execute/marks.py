"""What is written on each guest, so that adopt can rebuild a lost ledger from the hosts."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from ....module_utils.errors import present
from ...state.records import Record, is_restartable
from ...words import listed
from .. import calls
from ..cluster import Replies, Run, Turn
from ..observe import reconcile


def content(name: str, record: Record, groups: dict[str, Record]) -> Record:
    own = {group: groups[group] for group in record["keys"].get("groups", ()) if group in groups}
    kept = {key: record[key] for key in ("inventory", "state", "returns_to")}
    return {"name": name, **kept, "instance": record["keys"], "groups": own}


def mark_of(run: Run, name: str, record: Record, serial: int) -> Record:
    """The token and the serial number say which step wrote it."""
    identity = present(run.identity)
    origin = {"cluster": identity.cluster, "ledger": identity.id, "token": present(run.token)["number"]}
    return {**origin, "serial": serial, **content(name, record, run.books.groups)}


def says(guest: Record, wanted: Record) -> bool:
    mark = guest["mark"] or {}
    return all(mark.get(key) == value for key, value in wanted.items())


def disarm(run: Run) -> Turn | None:
    """Neither a guest that may be restarted elsewhere nor a stale definition autostarts, whoever switched that on."""
    restartable = {record["uuid"] for record in run.books.instances.values() if is_restartable(record)}
    orders = defaultdict(list)
    for host, sighting in run.sightings.items():
        stale = set(run.books.hosts[host]["stale"])
        for uuid, guest in sighting.guests.items():
            if guest["autostart"] and (uuid in restartable or uuid in stale) and guest["state"] != "in_transit":
                order = {"op": "mark", "uuid": uuid, "name": guest["name"], "mark": guest["mark"], "autostart": False}
                orders[host].append(order)
    if orders and run.token:
        return Turn("hosts", "switch autostart off", calls.with_orders(run, orders), partial(_disarmed, dict(orders)))
    if orders and run.job.writes:
        run.progress.changed = True
        names = listed(order["name"] for given in orders.values() for order in given)
        run.progress.note(f"Autostart would go off, since it could start a second copy: {names}.")
    return None


def _disarmed(orders: dict[str, list[Record]], run: Run, replies: Replies) -> None:
    calls.absorb(run, replies)
    reconcile.reconcile(run)
    for host, given in orders.items():
        for order, error in zip(given, calls.errors(replies[host], len(given)), strict=True):
            name = order["name"]
            if error:
                run.progress.problem(f"{name} must not autostart on {host}, but that stays on: {error}")
            else:
                run.progress.changed = True
                run.progress.note(f"{name} no longer autostarts on {host}, since that could start a second copy.")
