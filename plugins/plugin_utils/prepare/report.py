"""What a run has done to each host, and its result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ..engine.result import Result
from ..words import counted, listed

JOB = "prepare"


class Report:
    def __init__(self, targets: Collection[str], check: bool) -> None:
        self._targets, self._check = targets, check
        self.changes: dict[str, list[str]] = defaultdict(list)
        self.faults: dict[str, list[str]] = defaultdict(list)
        self.notes: list[str] = []
        self.may_have_changed: set[str] = set()  # hosts where a step was cut short

    def result(self) -> Result:
        changes = {host: some for host, some in sorted(self.changes.items()) if some}
        problems = [f"{host}: {fault}" for host, some in sorted(self.faults.items()) for fault in some]
        ready = [host for host in self._targets if host not in self.faults]
        unsure = set() if self._check else self.may_have_changed
        notes = [*self.notes, *([f"The step that failed may have changed {listed(unsure)} in part."] if unsure else [])]
        changed = bool(changes or unsure)
        if problems:
            outcome = f"not finished on {counted(len(self.faults), 'host')}"
        else:
            outcome = "nothing to do" if not changed else "would be done" if self._check else "done"
        sections = {
            "Would do" if self._check else "Done": [f"{host}: {one}" for host, some in changes.items() for one in some],
            "Failed": problems,
            "Notes": notes,
            "Ready": [listed(ready)] if ready and not (self._check and changed) else [],
            "Next": self._next(bool(problems), changed),
        }
        summary = [f"{JOB}{' --check' * self._check}: {outcome}"]
        for title, lines in sections.items():
            summary += [f"{title}:", *(f"  {line}" for line in lines)] if lines else []
        return Result(
            JOB, not problems, changed, summary, " | ".join(problems) or None, notes, problems, {"changes": changes}
        )

    def _next(self, failed: bool, changed: bool) -> list[str]:
        if failed:
            return ["Fix the cause, and run quorate.cluster.prepare again"]
        return ["Run quorate.cluster.verify, and then quorate.cluster.adopt"] if changed and not self._check else []
