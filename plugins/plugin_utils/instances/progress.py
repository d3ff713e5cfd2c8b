"""What a run has planned, done and found so far, for its summary and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...module_utils.host.protocol import DeviceChange, Keys
from ..planning.plan import Plan, PlannedStep, RollingPlan, UnplacedEntry


def plan_of(waves: list[list[PlannedStep]], left: list[UnplacedEntry]) -> Plan:
    """For steps that no planner chose."""
    return with_unplaced({"complete": True, "assignments": {}, "waves": waves, "unplaced": [], "waived": []}, left)


def joined(plans: Sequence[Plan]) -> Plan:
    """One after the other."""
    whole = plan_of(
        [wave for one in plans for wave in one["waves"]], [left for one in plans for left in one["unplaced"]]
    )
    return {**whole, "assignments": {name: host for one in plans for name, host in one["assignments"].items()}}


def steps_of(plan: Plan) -> list[PlannedStep]:
    return [step for wave in plan["waves"] for step in wave]


def unplaced(instance: str, reason: str) -> UnplacedEntry:
    return {"instance": instance, "reason": reason, "rejected": {}}


def step_in_place(action: str, instance: str, host: str) -> PlannedStep:
    return {"action": action, "instance": instance, "source": host, "target": host}


def with_unplaced(plan: Plan, entries: list[UnplacedEntry]) -> Plan:
    """The entries replace what the plan says of the same instances."""
    merged = {entry["instance"]: entry for entry in (*plan["unplaced"], *entries)}
    return {**plan, "complete": not merged, "unplaced": [merged[name] for name in sorted(merged)]}


@dataclass
class Failure:
    """What went wrong with an instance's steps in this run."""

    errors: list[str] = field(default_factory=list)
    failed_on: set[str] = field(default_factory=set)
    tries: int = 0
    final: bool = False

    def __str__(self) -> str:
        return "; ".join(self.errors)


@dataclass
class Progress:
    plan: Plan | None = None  # the latest
    batches: RollingPlan | None = None  # that a rolling run foresaw
    refused: bool = False
    waves: list[list[PlannedStep]] = field(default_factory=list)  # the steps that were done
    described: dict[tuple[int, str], str] = field(default_factory=dict)  # each step, by its wave's number and instance
    booted_anew: set[str] = field(default_factory=set)  # in a move
    autostart_off: set[str] = field(default_factory=set)  # by a step
    waived: set[str] = field(default_factory=set)
    failures: dict[str, Failure] = field(default_factory=dict)
    steps_opened: int = 0
    locks_end_by: float | None = None  # a dead host's locks all end at once, so a run waits for them once
    changed: bool = False
    tried: bool = False  # it gave an order or called a fence, which may have done part of its work even if it failed
    notes: dict[str, None] = field(default_factory=dict)  # each once, in order
    problems: list[str] = field(default_factory=list)  # each one fails the job
    shown: list[str] = field(default_factory=list)  # below the summary's headline
    advice: list[str] = field(default_factory=list)  # what to do next
    drained: list[str] = field(default_factory=list)  # the hosts that it set out to empty
    details: dict[str, object] = field(default_factory=dict)  # keys of the result, bar or in place of `plan`
    asked: dict[str, Keys] = field(default_factory=dict)  # the requests that the job is to meet
    changes: dict[str, Keys] = field(default_factory=dict)  # the parts of them that differ from what is
    devices: dict[str, list[DeviceChange]] = field(default_factory=dict)  # what the resize of each instance changes

    @property
    def done(self) -> list[PlannedStep]:
        return [step for wave in self.waves for step in wave]

    @property
    def unplaced(self) -> list[UnplacedEntry]:
        return self.plan["unplaced"] if self.plan else []

    @property
    def is_complete(self) -> bool:
        return not (self.problems or self.unplaced or self.refused)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def problem(self, text: str) -> None:
        if text not in self.problems:
            self.problems.append(text)

    def as_done(self, first_wave: int = 0) -> Plan:
        waves = [wave for wave in self.waves[first_wave:] if wave]
        moves = (step for wave in waves for step in wave if step["action"] in ("create", "migrate", "restart"))
        return {
            "complete": not self.unplaced,
            "assignments": {step["instance"]: step["target"] for step in moves if step["target"]},
            "waves": waves,
            "unplaced": self.unplaced,
            "waived": sorted(self.waived),
        }
