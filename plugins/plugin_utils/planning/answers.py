"""The public shapes of the answers that are no plans."""

from __future__ import annotations

from typing import TypedDict


class ScoredHost(TypedDict):
    name: str
    score: float


class Selection(TypedDict):
    hosts: list[ScoredHost]  # the best first
    rejected: dict[str, int]  # how many hosts each cause rules out


class Finding(TypedDict):
    kind: str
    subject: str
    message: str


class Audit(TypedDict):
    ok: bool
    findings: list[Finding]
