"""Brings the records of hosts up to date with the inventory and with what the hosts said."""

from __future__ import annotations

from ....module_utils.errors import InputError, present
from ...fleet import records as fleet_records
from ...state.records import Record, declared_keys, new_host
from ..cluster import Run
from . import pools


def update(run: Run) -> None:
    _follow_renames(run)
    recorded = run.books.hosts
    booted = {
        name for name, seen in run.sightings.items() if name in recorded and recorded[name].get("boot") != seen.boot
    }
    for name, instance in list(run.books.instances.items()):
        if instance["host"] in booted and instance["seen"] == "running":
            run.books.amend("instances", name, waits=True)  # if it is stopped now, nobody meant it to be
    for name in run.hosts:
        record = run.books.hosts.get(name)
        if name in run.sightings:
            record = _seen(run, name, record or new_host())
        if record:
            run.books.put("hosts", name, _declared(run, name, record))
    _compare_pools(run)


def _compare_pools(run: Run) -> None:
    now = {name: seen.pools for name, seen in run.sightings.items()}
    earlier = {name: record.get("pools", {}) for name, record in run.books.hosts.items()}
    used = {record["facts"].get("storage", "local") for record in run.books.instances.values()}
    run.lacking_pools = pools.lacking(now, earlier, used)
    for name, kept in pools.to_keep(now, earlier, run.lacking_pools).items():
        observed, lacks = dict(run.books.hosts[name]["observed"]), run.lacking_pools.get(name, {})
        withdrawn = {"storage": lacks, "offers": {offer for pool in lacks for offer in now[name][pool]["offers"]}}
        for key in withdrawn.keys() & observed.keys():
            observed[key] = [one for one in observed[key] if one not in withdrawn[key]]
        if kept or earlier[name] or lacks:
            run.books.amend("hosts", name, observed=observed, pools=kept)


def record_of(run: Run, name: str) -> Record:
    """Also of a host of the inventory that has never answered."""
    return run.books.hosts.get(name) or _declared(run, name, new_host())


def set_state(run: Run, name: str, state: str) -> None:
    if run.books.put("hosts", name, {**record_of(run, name), "state": state}):
        run.progress.changed = True


def may_hold_stale(run: Run, name: str, uuid: str) -> None:
    record = record_of(run, name)
    run.books.put("hosts", name, {**record, "stale": sorted({*record["stale"], uuid})})


def keep_unheard_tokens(run: Run, name: str, stamp: Record | None) -> None:
    """A claim may have reached a host that then fell silent, and the ledger forgets tokens long before it returns."""
    record = run.books.hosts[name]
    if stamp and stamp["token"] == run.token:
        run.books.amend("hosts", name, token=run.token, unheard=[])
    elif record["token"] and not record.get("unheard"):
        since = [token for token in present(run.identity).issued if token["number"] > record["token"]["number"]]
        run.books.amend("hosts", name, unheard=since)


def unheard_tokens(run: Run, name: str) -> list[Record]:
    return run.books.hosts.get(name, {}).get("unheard", [])


def was_vouched_for(run: Run, name: str) -> bool:
    """It was off while adopt rebuilt the ledger, so it comes back with the stamp of the lost one."""
    record = run.books.hosts.get(name)
    return record is not None and record["token"] is None and record["state"] != "up"


def _seen(run: Run, name: str, record: Record) -> Record:
    sighting = run.sightings[name]
    stamp = sighting.stamp or {}
    observed = {key: value for key, value in sighting.facts.items() if value or value == 0}
    return {
        **record,
        "id": stamp.get("host_id", record["id"]),
        "token": stamp.get("token"),
        "unheard": [],
        "boot": sighting.boot,
        # It is no longer known to be off, and takes nothing until it is restored.
        "state": "maintenance" if record["state"] == "down" else record["state"],
        "observed": {**observed, "unmanaged": record["observed"].get("unmanaged", {})},
    }


def _declared(run: Run, name: str, record: Record) -> Record:
    others = [entry for entry in record["declared"] if entry[0] != run.inventory]
    record = {**record, "declared": [*others, [run.inventory, run.hosts[name].keys]]}
    fleet_records.check_host({**record["observed"], **declared_keys(record)}, f"quorate_host[{name}]")
    return record


def _follow_renames(run: Run) -> None:
    """A host is known by its stamp."""
    answering: dict[str, str] = {}
    for name, sighting in sorted(run.sightings.items()):
        if sighting.stamp and (twin := answering.setdefault(sighting.stamp["host_id"], name)) != name:
            raise InputError(
                "quorate_hosts",
                f"{twin} and {name} hold the same stamp, so they are one host or a copy of one; list it once,"
                f" give each its own quorate_state_dir, or remove a copy's {run.hosts[name].state_dir}/stamp.json",
            )
    books = run.books
    renamed = {old: new for old, record in books.hosts.items() if (new := answering.get(record["id"], old)) != old}
    if not renamed:
        return
    moved = {new: books.hosts[old] for old, new in renamed.items()}
    for name in [*renamed, *moved]:
        books.put("hosts", name, moved.get(name))
    for name, record in list(books.instances.items()):
        books.put("instances", name, _with_new_names(record, renamed))
    for name, step in list(books.steps.items()):
        ends = {end: renamed.get(step[end], step[end]) for end in ("source", "target")}
        books.amend("steps", name, **ends, after=_with_new_names(step["after"], renamed))
    for key, progress in list(books.runs.items()):
        lists = {part: _each(names, renamed) for part, names in progress.items() if isinstance(names, list)}
        books.amend("runs", key, **lists)
    for old, new in renamed.items():
        run.progress.note(f"The host that was called {old} is now called {new}.")


def _each(names: list[str], renamed: dict[str, str]) -> list[str]:
    return [renamed.get(name, name) for name in names]


def _with_new_names(record: Record, renamed: dict[str, str]) -> Record:
    keys, host = dict(record["keys"]), record["host"]
    keys.update({key: _each(keys[key], renamed) for key in ("hosts", "home") if key in keys})
    if keys.get("near") in renamed:
        keys["near"] = renamed[keys["near"]]
    lists: Record = {key: _each(record[key], renamed) for key in ("returns_to", "old_disks_on") if key in record}
    return {**record, "host": renamed.get(host, host), **lists, "keys": keys}
