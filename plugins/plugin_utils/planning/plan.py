"""The public shape of a plan."""

from __future__ import annotations

from typing import TypedDict


class PlannedStep(TypedDict):
    action: str
    instance: str
    source: str | None  # none for a create
    target: str | None  # none for a delete


class UnplacedEntry(TypedDict):
    instance: str
    reason: str
    rejected: dict[str, int]  # how many hosts each cause rules out


class Plan(TypedDict):
    complete: bool
    assignments: dict[str, str]
    waves: list[list[PlannedStep]]
    unplaced: list[UnplacedEntry]
    waived: list[str]


class Batch(TypedDict):
    hosts: list[str]
    plan: Plan


class RollingPlan(TypedDict):
    complete: bool
    batches: list[Batch]
    skipped: list[str]
