"""Drops retired hosts and instances from the ledger. No guest is stopped, and no disk touched."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from ....module_utils import values
from ....module_utils.errors import Refusal
from ...config.variables import Variables
from ...coordinates.measuring.table import forget_coordinates
from ...state.records import Record
from ...words import listed
from .. import calls, discovery
from ..cluster import Replies, Run, Stage, Turn
from ..observe import view
from .base import Job, require_target


class Forget(Job):
    name = "forget"
    needs_no_host = True

    def __init__(self, variables: Variables) -> None:
        self._hosts: list[str] = []
        self._instances: list[str] = []

    def check_input(self, run: Run) -> None:
        require_target(run, "the hosts or instances to forget")

    def stages(self) -> list[Stage]:
        return [discovery.begin, self._choose, self._unmark, self._drop]

    def artifact(self, run: Run) -> Record:
        return {"forgotten": {"hosts": self._hosts, "instances": self._instances}}

    def _choose(self, run: Run) -> None:
        books, target = run.books, run.options.target
        placed = {**{name: step["after"] for name, step in books.steps.items()}, **books.instances}
        hosts = [name for name in target if name in books.hosts]
        instances = {name for name in target if name in placed}
        for name in sorted(set(target) - {*hosts, *instances}):
            run.progress.note(f"The ledger has no {name}; {values.suggestion(name, [*books.hosts, *placed])}")
        for host in hosts:
            if host in run.sightings:
                raise Refusal(f"{host} still answers, and would be recorded again; take it out of quorate_hosts first")
            others = {inventory for inventory, _keys in books.hosts[host]["declared"]} - {run.inventory}
            if others and not run.options.all_inventories:
                raise Refusal(
                    f"The inventory {min(others)} has listed {host} too; if no inventory uses it any more,"
                    " run again with quorate_all_inventories=true"
                )
            held = {name for name, record in placed.items() if record["host"] == host}
            held.update(name for name, step in books.steps.items() if host in (step["source"], step["target"]))
            if left := held - instances - run.options.confirm:
                raise Refusal(
                    f"{host} still holds {listed(left)}; drain or evacuate it first, or give them up with"
                    f" quorate_confirm={','.join(sorted(left))}"
                )
            instances |= held
        for name in sorted(instances):
            _check_instance(run, name, placed[name])
        self._hosts, self._instances = hosts, sorted(instances)

    def _unmark(self, run: Run) -> Turn | None:
        """Or the next adopt would take them for instances that the ledger had lost."""
        orders = defaultdict(list)
        for name in self._instances if run.writes else ():
            record = run.books.instances.get(name) or run.books.steps[name]["after"]
            if guest := run.guest(record["host"], record["uuid"]):
                order = {"op": "mark", "uuid": record["uuid"], "name": name, "mark": None}
                orders[record["host"]].append({**order, "autostart": guest["autostart"]})
        if not orders:
            return None
        return Turn("hosts", "unmark the guests", calls.with_orders(run, orders), partial(_unmarked, dict(orders)))

    def _drop(self, run: Run) -> None:
        books = run.books
        for name in self._instances:
            books.put("steps", name, None)
            if name in books.instances:
                books.drop_instance(name)
        for host in self._hosts:
            books.put("hosts", host, None)
        for name, record in list(books.instances.items()):
            books.amend(
                "instances", name, returns_to=[host for host in record["returns_to"] if host not in self._hosts]
            )
        if run.writes:
            forget_coordinates(run.ledger, self._hosts)
        if names := [*self._hosts, *self._instances]:
            run.progress.changed = True
            run.progress.note(f"{'Would be forgotten' if run.check else 'Forgotten'}: {listed(names)}.")
        if asked := run.declared.requests.keys() & set(self._instances):
            run.progress.note(f"The inventory still asks for {listed(asked)}; take it out there too.")


def _check_instance(run: Run, name: str, record: Record) -> None:
    if not run.owns(record):
        raise Refusal(
            f"{name} belongs to the inventory {record['inventory']}; run from that, or set quorate_all_inventories=true"
        )
    unsure = view.host_state(run, record["host"]) == "unknown" or name in run.books.steps
    if unsure and name not in run.options.confirm:
        raise Refusal(
            f"{name} may still run on the silent host {record['host']}, and place would then make a second;"
            f" if it is gone for good, run again with quorate_confirm={name}"
        )


def _unmarked(orders: dict[str, list[Record]], run: Run, replies: Replies) -> None:
    calls.absorb(run, replies)
    for host, given in orders.items():
        if errors := [error for error in calls.errors(replies[host], len(given)) if error]:
            raise Refusal(f"A guest on {host} could not be unmarked, so nothing is forgotten: {errors[0]}")
