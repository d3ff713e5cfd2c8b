"""What a run has planned, done and found so far, for its summary and its artifact."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..state.records import Record


def empty_plan() -> Record:
    return {"complete": True, "assignments": {}, "waves": [], "unplaced": [], "waived": []}


def unplaced(instance: str, reason: str) -> Record:
    return {"instance": instance, "reason": reason, "rejected": {}}


def step_in_place(action: str, instance: str, host: str) -> Record:
    return {"action": action, "instance": instance, "source": host, "target": host}


def with_unplaced(plan: Record, entries: list[Record]) -> Record:
    """The entries replace what the plan says of the same instances."""
    merged = {entry["instance"]: entry for entry in (*plan["unplaced"], *entries)}
    return {**plan, "complete": not merged, "unplaced": [merged[name] for name in sorted(merged)]}


@dataclass
class Failure:
    """What went wrong with an instance's steps in this run."""

    errors: list[str] = field(default_factory=list)
    shunned: set[str] = field(default_factory=set)
    tries: int = 0
    final: bool = False

    def __str__(self) -> str:
        return "; ".join(self.errors)


@dataclass
class Progress:
    plan: Record | None = None  # the latest
    refused: bool = False
    waves: list[list[Record]] = field(default_factory=list)  # the steps that were done
    waived: set[str] = field(default_factory=set)
    failures: dict[str, Failure] = field(default_factory=dict)
    steps_opened: int = 0
    changed: bool = False
    notes: dict[str, None] = field(default_factory=dict)  # each once, in order
    problems: list[str] = field(default_factory=list)  # each one fails the job

    @property
    def done(self) -> list[Record]:
        return [step for wave in self.waves for step in wave]

    @property
    def unplaced(self) -> list[Record]:
        return self.plan["unplaced"] if self.plan else []

    def note(self, text: str) -> None:
        self.notes[text] = None

    def problem(self, text: str) -> None:
        if text not in self.problems:
            self.problems.append(text)

    def as_done(self, first_wave: int = 0) -> Record:
        """In the shape of a plan."""
        waves = [wave for wave in self.waves[first_wave:] if wave]
        moves = (step for wave in waves for step in wave if step["action"] in ("create", "migrate", "restart"))
        return {
            "complete": not self.unplaced,
            "assignments": {step["instance"]: step["target"] for step in moves},
            "waves": waves,
            "unplaced": self.unplaced,
            "waived": sorted(self.waived),
        }
