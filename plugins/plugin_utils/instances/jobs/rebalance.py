"""Mends broken rules, sends instances home, and evens the load."""

from __future__ import annotations

from ....module_utils import values
from ...config.variables import Variables
from ...planning import api
from ...state.records import Record
from .. import options
from ..cluster import Run
from ..observe import view
from .base import Job


class Rebalance(Job):
    name = "rebalance"
    variables = ("quorate_max_moves", "quorate_repair_only")

    def __init__(self, variables: Variables) -> None:
        self._max_moves = options.optional(variables, "quorate_max_moves", values.whole)
        self._repair_only = options.flag(variables, "quorate_repair_only")

    def plan(self, run: Run) -> Record:
        moved = sum(step["action"] == "migrate" for step in run.progress.done)
        left = None if self._max_moves is None else max(self._max_moves - moved, 0)
        return api.plan_rebalance(view.for_planning(run), left, self._repair_only, **run.options.planner)
