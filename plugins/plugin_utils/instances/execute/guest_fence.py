"""Ends a voter that is a guest: it is switched off on its host, or that host is fenced.

The master's job has won its epoch by now, so the guard keeps the guest from serving after any later boot. What is
left to prove is that no earlier boot of it runs on. The lease keeps other jobs from moving or restarting it meanwhile.
"""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils.errors import Refusal
from ....module_utils.host.protocol import Order
from ...engine.job import Job
from ...master.guests import Victim
from ...words import listed
from .. import calls, voters
from ..cluster import Cluster
from ..observe import reconcile, view
from . import executor, fencing


def instance_of(cluster: Cluster, voter: str) -> str | None:
    """A guest of another inventory may merely have the same name, so its UUID must match."""
    variables = cluster.context.play.variables_of(voter)
    name, current = voters.instance_name(variables), variables.get("quorate_current")
    if not (record := cluster.snapshot.instances.get(name)):
        return None
    if not cluster.owns(record) and not (isinstance(current, Mapping) and current.get("uuid") == record["uuid"]):
        raise Refusal(
            f"the instance {name} belongs to the inventory {record['inventory']}, and may be another machine;"
            " if it is this voter, set quorate_all_inventories=true"
        )
    return name


def fence(cluster: Cluster, name: str, victim: Victim) -> Job[None]:
    """Refuses unless it is off. The cluster has been discovered, and a host that it has fenced since counts."""
    if silent := [host for host in _holders(cluster, name) if host not in cluster.seen and host not in cluster.fenced]:
        yield from _fence_hosts(cluster, name, silent, victim)
    _require_known_place(cluster, name)
    for host in _holders(cluster, name):
        if host in cluster.fenced:
            cluster.progress.note(f"The fence of {host} counts for its guest {name}.")
        else:
            yield from _switch_off(cluster, name, host)


def _holders(cluster: Cluster, name: str) -> list[str]:
    """Where the ledger has it, both ends of a step that is open, and wherever it was seen running."""
    record, step = cluster.snapshot.instances[name], cluster.snapshot.steps.get(name)
    copies = reconcile.all_copies(cluster).get(record["uuid"], {})
    running = [host for host, guest in copies.items() if guest["state"] != "stopped"]
    return sorted({record["host"], *running, *filter(None, (step["source"], step["target"]) if step else ())})


def _fence_hosts(cluster: Cluster, name: str, hosts: list[str], victim: Victim) -> Job[None]:
    """Also one that an earlier run fenced: somebody may have switched it on since."""
    for host in hosts:
        if host not in cluster.hosts:
            raise Refusal(f"{name} may run on {host}, which is not in quorate_hosts; add it")
        fencing.refuse_word_for_degraded(cluster, host)
        if host not in {*cluster.options.confirm, *cluster.options.confirm_fenced}:
            yield from _require_no_life(cluster, name, host, victim)
    known = len(cluster.progress.problems)
    yield from fencing.fence(cluster, hosts)
    if not cluster.fenced.issuperset(hosts):
        raise Refusal(" ".join([f"{name} is a guest of {listed(hosts)}.", *cluster.progress.problems[known:]]))
    cluster.progress.note(f"To restart its guests, run quorate.cluster.evacuate -e quorate_target={','.join(hosts)}")
    yield from executor.recover(cluster)
    reconcile.reconcile(cluster)


def _require_no_life(cluster: Cluster, name: str, host: str, victim: Victim) -> Job[None]:
    """Nobody named this host, and its other guests may be well."""
    seats = voters.seats(cluster, voters.read_voters(cluster))
    if host in cluster.degraded:
        sign = "its guests may be running"
    elif guests := [voter for voter, seat in seats.items() if seat.host == host and voter in victim.alive]:
        sign = f"{listed(guests)} answers from there"
    elif peers := (yield from victim.reached_from(host)):
        sign = f"{listed(peers)} can still connect to it"
    else:
        return
    raise Refusal(
        f"{name} is a guest of {host}, which {cluster.why_unseen(host)}; {sign}."
        f" Repair {host}; or, to fence it with all its guests, add -e quorate_confirm={host}"
    )


def _require_known_place(cluster: Cluster, name: str) -> None:
    """A guest that somebody has moved by hand may run on any host that is neither seen nor off."""
    blocker, guest = cluster.blockers.get(name), cluster.guest_of(cluster.snapshot.instances[name])
    if blocker and blocker.kind not in ("running_twice", "open_step", "missing"):  # `_holders` covers the first two
        raise Refusal(f"nobody can tell where the guest {name} runs: {blocker.message}")
    condition = guest.get("condition") if guest else None
    has_left = blocker.kind == "missing" if blocker else condition and condition["reason"] == "migrated"
    unseen = [host for host in view.host_names(cluster) if view.host_state(cluster, host) == "unknown"]
    if has_left and unseen:
        raise Refusal(f"the guest {name} has left its host, and may run on {listed(unseen)}; bring that back")


def _switch_off(cluster: Cluster, name: str, host: str) -> Job[None]:
    """Even if it was seen stopped, since that may have been before the epoch was won."""
    uuid = cluster.snapshot.instances[name]["uuid"]
    if host not in cluster.seen:
        raise Refusal(f"{name} is a guest of {host}, which has stopped answering; run the job again")
    if not cluster.guest(host, uuid):
        return
    if cluster.check:
        cluster.progress.note(f"The guest {name} would be switched off on {host}.")
        return
    order: Order = {"op": "stop", "uuid": uuid, "name": name, "force": True}
    results = yield from calls.give_orders(cluster, f"switch {name} off", {host: [order]})
    guest = cluster.guest(host, uuid)
    if (error := calls.first_error(results[host])) or not guest or guest["state"] != "stopped":
        raise Refusal(f"the guest {name} could not be switched off on {host}: {error or 'it is not seen stopped'}")
    cluster.progress.note(f"The guest {name} is switched off on {host}; quorate.cluster.start starts it again.")
