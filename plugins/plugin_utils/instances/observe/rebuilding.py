"""Rebuilds a lost or outdated ledger from the marks on the guests. The highest token tells the truth."""

from __future__ import annotations

from ...state.records import Record, new_instance
from ...words import counted, listed
from ..cluster import Run
from . import reconcile
from .reconcile import Copies, token_of


def read_marks(run: Run) -> None:
    books, copies = run.books, reconcile.all_copies(run)
    for name, step in list(books.steps.items()):
        if any(token_of(guest) > step["mark"]["token"] for guest in copies.get(step["uuid"], {}).values()):
            books.put("steps", name, None)  # from an old backup, and long since settled
    names = {record["uuid"]: name for name, record in books.instances.items()}
    passed_over = {step["uuid"] for step in books.steps.values()}
    passed_over.update(uuid for record in books.hosts.values() for uuid in record["stale"] if uuid not in names)
    marks = {uuid: mark for uuid, found in copies.items() if uuid not in passed_over and (mark := _newest(run, found))}
    # A clone carries its original's mark under another name. So does a renamed guest, but this ledger would know it.
    renamed = {
        uuid for uuid, mark in marks.items() if all(one["name"] != mark["name"] for one in copies[uuid].values())
    }
    clones = {uuid for uuid in renamed - names.keys() if run.identity and marks[uuid]["ledger"] == run.identity.id}
    recovered = []
    for uuid in sorted(marks.keys() - clones, key=lambda uuid: (-marks[uuid]["token"], uuid in renamed, uuid)):
        mark = marks[uuid]
        rivals = [books.instances[name] for name in (names.get(uuid), mark["name"]) if name in books.instances]
        if all(mark["token"] > rival["token"] for rival in rivals):
            _recover(run, uuid, mark, copies[uuid], names.get(uuid))
            recovered.append(mark["name"])
    if recovered:
        run.progress.changed = True
        run.progress.note(f"Recovered from the hosts: {counted(len(recovered), 'instance')} ({listed(recovered)}).")


def _newest(run: Run, copies: Copies) -> Record | None:
    marks = [guest["mark"] for guest in copies.values() if (guest["mark"] or {}).get("cluster") == run.ledger.cluster]
    return max(marks, key=lambda mark: (mark["token"], mark["serial"]), default=None)


def _recover(run: Run, uuid: str, mark: Record, copies: Copies, old_name: str | None) -> None:
    books = run.books
    host = max(copies, key=lambda host: (copies[host]["state"] == "running", copies[host]["mark"] == mark))
    record = new_instance(uuid, host, mark["inventory"])
    record.update(token=mark["token"], state=mark["state"], returns_to=mark["returns_to"], keys=mark["instance"])
    if old_name in books.instances and books.instances[old_name]["uuid"] == uuid:
        record["digest"] = books.instances[old_name]["digest"]
        books.put("instances", old_name, None)
    if mark["name"] in books.instances:
        books.drop_instance(mark["name"])
    books.put("instances", mark["name"], reconcile.observed(run, record, host, copies[host]))
    for name, group in mark["groups"].items():
        if name not in books.groups:
            books.put("groups", name, group)
