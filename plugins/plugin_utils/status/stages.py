"""Figures that follow a plan, so that the page's script only has to pick one.

Stage 0 is before the plan, stage N is wave N in flight, and the stage after the last wave is the result.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..words import counted
from .course import Stay

_Value = TypeVar("_Value")


class Figure(NamedTuple):
    text: str  # for the whole plan, such as `55% → 20%`
    stages: str = ""  # if it changes: pairs of a stage and the text from then on, as JSON


def by_stage(stays: Sequence[Stay], value_of: Callable[[list[Stay]], _Value]) -> dict[int, _Value]:
    """Of the stays that are there at stage 0, and at each stage that brings or takes one."""
    stages = {0, *(stay.comes for stay in stays), *(stay.ends for stay in stays)}
    return {stage: value_of([stay for stay in stays if stay.is_at(stage)]) for stage in sorted(stages)}


def figure(texts: Mapping[int, str]) -> Figure:
    changes: list[tuple[int, str]] = []
    for stage, text in texts.items():
        if not changes or changes[-1][1] != text:
            changes.append((stage, text))
    before, after = changes[0][1], changes[-1][1]
    if len(changes) == 1:
        return Figure(before)
    return Figure(before if before == after else f"{before} → {after}", json.dumps(changes, separators=(",", ":")))


def count_figure(counts: Mapping[int, int], noun: str) -> Figure:
    """Such as `12 → 9 instances`."""
    before, after = counts[0], counts[max(counts)]
    text = counted(after, noun) if before == after else f"{before:,} → {counted(after, noun)}"
    return figure({stage: counted(count, noun) for stage, count in counts.items()})._replace(text=text)


def instances_in(stays: Sequence[Stay]) -> int:
    """One that is in flight counts once."""
    return len({stay.instance.name for stay in stays})
