"""Which of the cluster's hosts and guests are voters of a master."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..config import table
from ..config.variables import Variables
from ..planning.plan import Plan
from .cluster import Cluster
from .declared import instance_of
from .progress import steps_of


class Seat(NamedTuple):
    """Where a voter runs."""

    host: str
    instance: str | None = None  # None if it is the host itself, or a guest that the cluster does not manage
    running: bool = True  # False only for a guest that was seen stopped
    stops: bool = True  # while its host is maintained
    moves_cold: bool = False


def instance_name(voter: Variables) -> str:
    """The name that this inventory host has if it is an instance."""
    current = voter.get("quorate_current")
    request = instance_of(voter) or (current if isinstance(current, Mapping) else {})
    return str(request.get("name") or voter.host)


def read_voters(cluster: Cluster) -> list[Variables]:
    """A group of voters with no master has nothing to lose."""
    play = cluster.context.play
    voters = [play.variables_of(host) for host in play.members(table.VOTERS_GROUP)]
    return voters if any(map(table.MASTER.is_set, voters)) else []


def seats(cluster: Cluster, voters: Collection[Variables]) -> dict[str, Seat]:
    """Of the voters that are the cluster's hosts, or guests on them."""
    return {voter.host: seat for voter in voters if (seat := _seat(cluster, voter))}


def _seat(cluster: Cluster, voter: Variables) -> Seat | None:
    """A guest is known by its name, or else by its address."""
    if voter.host in cluster.hosts:
        return Seat(voter.host)
    name, address, instances = instance_name(voter), voter.get("ansible_host"), cluster.snapshot.instances
    if name not in instances:
        name = next((other for other, record in instances.items() if address in record["addresses"]), name)
    if name in instances:
        record = instances[name]
        keys, moves = record["keys"], (record["keys"].get("move"), record["facts"].get("move"))
        stops = keys.get("on_drain") == "stop" or "never" in moves
        return Seat(record["host"], name, record["seen"] == "running", stops, "cold" in moves)
    for host, its in cluster.snapshot.hosts.items():
        if name in its["strangers"] or any(address in addresses for addresses in its["strangers"].values()):
            return Seat(host)
    return None


def interrupted(seats: Mapping[str, Seat], hosts: Collection[str], plan: Plan | None = None) -> set[str]:
    """The voters that go down when these hosts are emptied and maintained. One that moves live does not."""
    moved = {step["instance"] for step in steps_of(plan)} if plan else set()
    stuck = {entry["instance"] for entry in plan["unplaced"]} if plan else set()
    return {
        voter
        for voter, seat in seats.items()
        if seat.running
        and (
            (seat.host in hosts and (seat.stops or seat.moves_cold or seat.instance in stuck))
            or (seat.moves_cold and seat.instance in moved)
        )
    }
