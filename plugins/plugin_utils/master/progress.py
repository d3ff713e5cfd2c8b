"""A run's jobs between the role's tasks. The jobs of several masters share each round."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .election.job import Job, Order, Reply, Round
from .election.machine import advance
from .election.report import Report


@dataclass
class Progress:
    kind: str
    jobs: list[Job] = field(default_factory=list)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by master and host
    history: dict[str, list[dict[str, Reply]]] = field(default_factory=dict)
    rounds: dict[str, Round] = field(default_factory=dict)
    reports: dict[str, Report] = field(default_factory=dict)
    error: str | None = None  # which kept every job from starting

    def hosts(self) -> list[str]:
        return sorted({host for current in self.rounds.values() for host in current.orders})

    def orders_for(self, host: str) -> dict[str, Order]:
        return {name: current.orders[host] for name, current in self.rounds.items() if host in current.orders}

    def advance(self, replies: dict[str, dict[str, Reply]]) -> None:
        """Take the last round's replies, by host and master, and work out the next round."""
        for name, current in self.rounds.items():
            self.history.setdefault(name, []).append({host: replies[host][name] for host in current.orders})
        states = {job.name: advance(job, self.history.get(job.name, ())) for job in self.jobs}
        self.rounds = {name: state for name, state in states.items() if isinstance(state, Round)}
        self.reports = {name: state for name, state in states.items() if isinstance(state, Report)}

    def artifact(self) -> dict[str, Any]:
        """With several masters, the top level speaks of the first that failed, or else of the first."""
        masters = {name: report.facts for name, report in self.reports.items()}
        telling = min(masters.values(), key=lambda facts: facts["complete"], default={"complete": False})
        reasons = [facts["reason"] for facts in masters.values() if facts["reason"]]
        return {
            **telling,
            "job": f"master_{self.kind}",
            "changed": any(facts["changed"] for facts in masters.values()),
            "reason": self.error or " ".join(reasons) or None,
            "masters": masters,
        }

    def summary(self) -> str:
        if self.error:
            return f"master_{self.kind}: NOT DONE\n  {self.error}\n  Nothing was changed."
        return "\n\n".join(report.summary for report in self.reports.values())
