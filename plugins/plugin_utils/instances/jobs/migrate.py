"""Moves the named instances off their hosts."""

from __future__ import annotations

from ...config.variables import Variables
from ...planning import api
from ...state.records import Record
from .. import options
from ..cluster import Run
from ..observe import view
from .base import Job, known, require_target


class Migrate(Job):
    name = "migrate"
    variables = ("quorate_destination",)

    def __init__(self, variables: Variables) -> None:
        self._destinations = options.names(variables, "quorate_destination")

    def check_input(self, run: Run) -> None:
        require_target(run, "the instances to move")
        known(self._destinations, "quorate_destination", "host in quorate_hosts called", run.hosts)

    def plan(self, run: Run) -> Record:
        recorded = run.books.instances
        known(run.options.target, "quorate_target", "instance", recorded)
        origins = {} if self._destinations else {step["instance"]: step["source"] for step in run.progress.done[::-1]}
        moved = {name for name, origin in origins.items() if recorded[name]["host"] != origin}
        names = [
            name
            for name in run.options.target
            if name not in moved and recorded[name]["host"] not in self._destinations
        ]
        return api.plan_migration(view.for_planning(run), names, self._destinations or None, **run.options.planner)

    def record_after(self, run: Run, step: Record, record: Record) -> Record:
        """Where the user has sent it, it stays: no restore takes it back."""
        if step["instance"] in run.options.target:
            return {**record, "returns_to": []}
        return super().record_after(run, step, record)
