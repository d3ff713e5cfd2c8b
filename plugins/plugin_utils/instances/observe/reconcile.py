"""Hosts are the truth about what runs: brings the records of instances up to date, and finds what is amiss."""

from __future__ import annotations

from collections import defaultdict

from ...fleet.model import RESOURCES
from ...state.records import Record, facts_of
from ...words import listed
from ..cluster import Run, Trouble
from . import host_records

Copies = dict[str, Record]  # by host
_OBSTACLES = ("immovable", "host_hardware")


def reconcile(run: Run) -> None:
    copies, books = all_copies(run), run.books
    run.troubles = {}
    for name, record in list(books.instances.items()):
        found = copies.get(record["uuid"], {})
        if name not in books.steps:
            _follow(run, name, record, found)
    for name, step in books.steps.items():
        run.troubles[name] = _open_step(run, step)
    names = {record["uuid"]: name for name, record in books.instances.items()}
    in_flight = {step["uuid"] for step in books.steps.values()}
    for host in run.sightings:
        _sort_guests(run, host, names, in_flight)
    _hold_unseen_copies(run, names)


def all_copies(run: Run) -> dict[str, Copies]:
    copies: dict[str, Copies] = defaultdict(dict)
    for host, sighting in sorted(run.sightings.items()):
        for uuid, guest in sighting.guests.items():
            copies[uuid][host] = guest
    return copies


def token_of(guest: Record) -> int:
    return (guest["mark"] or {}).get("token", 0)


def observed(run: Run, record: Record, host: str, guest: Record) -> Record:
    """The record, for the guest as it is on that host. Keeps its definition, for the day that the host dies."""
    if guest["digest"] != record["digest"] and "definition" in guest:
        run.books.keep_definition(record["uuid"], guest["definition"])
        run.redefined.update([record["uuid"]] if record["digest"] else [])
        record = {**record, "digest": guest["digest"]}
    running = guest["state"] != "stopped"
    now: Record = {"host": host, "facts": facts_of(guest), "seen": "running" if running else "stopped"}
    now.update(waits=record["waits"] and not running, addresses=guest["addresses"], autostarts=guest["autostart"])
    now.update({key: guest[key] for key in _OBSTACLES if guest.get(key)})
    return {**{key: value for key, value in record.items() if key not in _OBSTACLES}, **now}


def _follow(run: Run, name: str, record: Record, found: Copies) -> None:
    home = record["host"]
    running = [host for host, guest in found.items() if guest["state"] == "running"]
    if any(guest["state"] == "in_transit" for guest in found.values()):
        message = f"something else is moving it ({listed(found)}); run the job again when that has ended"
        run.troubles[name] = Trouble("in_transit", message, tuple(found))
        return
    if len(running) > 1:
        message = f"it runs twice, on {listed(running)}; stop the wrong copy by hand now, as both may write to one disk"
        run.troubles[name] = Trouble("running_twice", message, tuple(running))
        host = home if home in running else running[0]
    elif running:
        host = running[0]
    elif home in found or home not in run.sightings:
        host = home
    else:
        # A stale definition is no stand-in for the guest: its local disks may be old.
        fresh = [host for host, guest in found.items() if token_of(guest) >= record["token"]]
        if not fresh:
            run.troubles[name] = Trouble("missing", _missing(name, home))
            run.books.amend("instances", name, seen="stopped")
            return
        host = fresh[0]
    if host != home:
        run.progress.note(f"{name} was found on {host}, not on {home}; the ledger follows.")
        if home not in run.sightings:
            host_records.may_hold_stale(run, home, record["uuid"])
    if host in found:
        run.books.put("instances", name, observed(run, record, host, found[host]))


def _missing(name: str, host: str) -> str:
    return (
        f"it is no longer defined on {host}, nor on another host that answers; define it again by hand,"
        f" or drop it with quorate.cluster.forget -e quorate_target={name}"
    )


def _open_step(run: Run, step: Record) -> Trouble:
    ends = tuple(dict.fromkeys(host for host in (step["source"], step["target"]) if host))
    waiting = [host for host in ends if host not in run.sightings]
    if waiting:
        way_out = f"bring {listed(waiting)} back, or run quorate.cluster.evacuate on it if it is dead"
        if set(waiting) <= run.fenced:
            way_out = (
                f"it may have gone on to {listed(waiting)}, which is off; restore that host, or forget the instance"
            )
    elif step["hooked"]:
        way_out = "a create hook may still be making it; run the job again after quorate_step_timeout"
    else:
        way_out = "run the job again in a moment"
    return Trouble("open_step", f"its {step['action']} on {' and '.join(ends)} is not settled; {way_out}", ends)


def _sort_guests(run: Run, host: str, names: dict[str, str], in_flight: set[str]) -> None:
    """Into managed ones, stale definitions of those that live elsewhere, and strangers, who only use capacity."""
    record, sighting = run.books.hosts[host], run.sightings[host]
    stale, strangers = [], {}
    used = {"vcpus": 0, "memory_mb": 0, "disk_gb": sighting.left_disk_gb}
    for uuid, guest in sighting.guests.items():
        name = names.get(uuid)
        if uuid in in_flight or (name and (run.books.instances[name]["host"] == host or guest["state"] != "stopped")):
            continue
        if name or (uuid in record["stale"] and guest["state"] == "stopped"):
            stale.append(uuid)
            resources: tuple[str, ...] = ("disk_gb",)
        else:
            strangers[guest["name"]] = guest["addresses"]
            resources = RESOURCES
        for resource in resources:
            used[resource] += guest[resource] if resource != "disk_gb" or guest["storage"] == "local" else 0
    facts = {**record["observed"], "unmanaged": {resource: size for resource, size in used.items() if size}}
    run.books.amend("hosts", host, stale=sorted(stale), strangers=strangers, observed=facts)


def _hold_unseen_copies(run: Run, names: dict[str, str]) -> None:
    """An instance starts only when no host that has a definition of it could be running it unseen."""
    for uuid, hosts in _unseen_holders(run).items():
        if uuid in names:
            message = f"the silent host {listed(hosts)} has a definition of it too; bring it back, or evacuate it"
            run.troubles.setdefault(names[uuid], Trouble("unseen_copy", message, unseen=tuple(hosts)))


def _unseen_holders(run: Run) -> dict[str, list[str]]:
    holders = defaultdict(list)
    for host, record in run.books.hosts.items():
        if host not in run.sightings and record["state"] != "down":
            for uuid in record["stale"]:
                holders[uuid].append(host)
    return holders
