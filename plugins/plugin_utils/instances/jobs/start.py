"""Starts what should run, by priority, as after a power cut."""

from __future__ import annotations

from ...state.records import Record
from ...words import listed
from ..cluster import Run
from ..execute import starting
from ..observe import host_records
from ..progress import empty_plan, with_unplaced
from .base import Job, known


class Start(Job):
    name = "start"
    salvages = True

    def plan(self, run: Run) -> Record:
        target = set(run.options.target)
        known(run.options.target, "quorate_target", "host or instance", {*run.hosts, *run.books.instances})
        wanted = [
            name
            for name, record in run.books.instances.items()
            if name in target or (record["state"] == "running" and (not target or record["host"] in target))
        ]
        names, waiting = [], []
        for name in starting.own(run, wanted):
            record = run.books.instances[name]
            if name in target or host_records.record_of(run, record["host"])["state"] != "maintenance":
                names.append(name)
            elif record["seen"] == "stopped":
                waiting.append(name)
        if waiting:
            run.progress.note(f"On hosts in maintenance, and waiting for restore: {listed(waiting)}.")
        waves, unstarted = starting.plan(run, names)
        return with_unplaced({**empty_plan(), "waves": waves}, unstarted)

    def record_after(self, run: Run, step: Record, record: Record) -> Record:
        return {**record, "state": "running"}
