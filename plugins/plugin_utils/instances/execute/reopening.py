"""Takes hosts back into service: switches them on, removes their stale definitions, and starts what waits there."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from ....module_utils.errors import Refusal
from ...state.records import Record
from ...words import listed
from .. import calls, discovery, lease
from ..cluster import Replies, Run, Turn
from ..observe import host_records, reconcile
from . import fencing, starting


def wake(hosts: Collection[str], run: Run) -> Turn | None:
    asleep = [host for host in hosts if host not in run.sightings]
    if by_hand := [host for host in asleep if not fencing.has_switch(run, host)]:
        raise Refusal(
            f"No answer from {listed(by_hand)} ({run.silent.get(by_hand[0])}), and no fence agent can switch it on;"
            " switch it on by hand, and run again"
        )
    run.then(partial(_switch_on, asleep))
    return fencing.require_switches(asleep, run)


def _switch_on(asleep: Collection[str], run: Run) -> Turn | None:
    if run.check:
        for host in asleep:
            run.progress.changed = True
            run.progress.note(f"{host} would be switched on; this check assumes that it would come back as it was.")
    elif asleep:
        run.then(partial(await_boot, asleep))
        return fencing.switch_on(asleep, run)
    return None


def await_boot(hosts: Collection[str], run: Run) -> Turn:
    """Without the lease, as a boot takes minutes."""
    lease.give_back(run)
    run.then(discovery.begin, partial(_check_awake, hosts))
    patience = 0 if run.progress.problems else run.options.step_timeout
    requests = {host: {**request, "patience": patience} for host, request in calls.requests(run, hosts).items()}
    return Turn("hosts", f"wait for {listed(hosts)} to answer", requests, _ignore)


def _ignore(run: Run, replies: Replies) -> None:
    """The survey that follows looks again, under the lease."""


def _check_awake(hosts: Collection[str], run: Run) -> None:
    if asleep := [host for host in hosts if host not in run.sightings]:
        raise Refusal(
            f"Still no answer from {listed(asleep)} ({run.silent.get(asleep[0])}); look at its console,"
            " and run again when it has booted, or raise quorate_step_timeout"
        )


def awake(run: Run, hosts: Collection[str]) -> list[str]:
    """A check run takes it that they have been switched on."""
    return [host for host in hosts if host in run.sightings or run.check]


def plan_starts(run: Run, hosts: Collection[str]) -> tuple[list[list[Record]], list[Record]]:
    among = set(hosts)
    names = [
        name
        for name, record in run.books.instances.items()
        if record["host"] in among and (record["state"] == "running" or record["waits"])
    ]
    return starting.plan(run, starting.own(run, names), assume_awake=among)


def _stale_copies(run: Run, hosts: Collection[str]) -> dict[str, list[Record]]:
    found = {host: [run.guest(host, uuid) for uuid in host_records.record_of(run, host)["stale"]] for host in hosts}
    return {host: list(filter(None, guests)) for host, guests in found.items() if any(guests)}


def _lost_with(run: Run, stale: Record) -> list[str]:
    """What only the stale definition has."""
    homes = (record["host"] for record in run.books.instances.values() if record["uuid"] == stale["uuid"])
    present = (run.guest(next(homes, None), stale["uuid"]) or {}).get("snapshots", ())
    lost = [one for one in stale.get("snapshots", ()) if one not in present]
    return lost + ["saved memory image"] * bool(stale.get("saved_memory"))


def foresee_losses(run: Run, hosts: Collection[str]) -> None:
    for host, guests in _stale_copies(run, hosts).items():
        for guest in guests:
            if lost := _lost_with(run, guest):
                run.progress.note(
                    f"The stale definition of {guest['name']} on {host} would go with its {listed(lost)}."
                )


def reopen(hosts: Collection[str], run: Run) -> Turn | None:
    """Stale definitions go, and never their disks."""
    orders = {
        host: [
            {
                "op": "release",
                "uuid": guest["uuid"],
                "name": guest["name"],
                "disks": False,
                "lost": _lost_with(run, guest),
            }
            for guest in guests
        ]
        for host, guests in _stale_copies(run, hosts).items()
    }
    run.then(reconcile.reconcile, partial(_set_up, hosts))
    if not orders:
        return None
    return Turn("hosts", "remove stale definitions", calls.with_orders(run, orders), partial(_released, orders))


def _released(orders: dict[str, list[Record]], run: Run, replies: Replies) -> None:
    calls.absorb(run, replies)
    for host, given in orders.items():
        for order, result in zip(given, replies[host].get("results", ()), strict=False):
            if order["lost"] and result["ok"]:
                folder = result["details"].get("snapshots_in")
                run.progress.note(
                    f"The stale definition of {order['name']} on {host} went with its {listed(order['lost'])}."
                    + (f" The XML of its snapshots and checkpoints is there in {folder}." if folder else "")
                )
    for host, given in orders.items():
        if errors := [error for error in calls.errors(replies[host], len(given)) if error]:
            raise Refusal(f"A stale definition on {host} could not be removed, so it takes nothing yet: {errors[0]}")
        run.progress.changed = True
        names = listed(order["name"] for order in given)
        run.progress.note(f"Removed from {host}: the stale definitions of {names}. No disk was touched.")


def _set_up(hosts: Collection[str], run: Run) -> None:
    for host in hosts:
        host_records.set_state(run, host, "up")
        if run.hosts[host].keys.get("state", "up") != "up":
            run.progress.note(f"{host} still takes nothing, because its quorate_host says so.")
