"""KubeDirector's seven flags, each true if any member meets its rule."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils import values
from .layout import Layout, text_at
from .pointers import Fault
from .shapes import Document

FLAGS = (
    "membershipChanging",
    "membersDown",
    "membersInitializing",
    "membersWaiting",
    "membersRestarting",
    "configErrors",
    "membersNotScheduled",
)

_COMING = ("create pending", "creating")
_GOING = ("delete pending", "deleting")
_SHOULD_RUN = ("creating", "configured", "delete pending", "config error")
_DEAD = ("terminated", "unresponsive", "absent")


def roll_up(document: Any, layout: Layout) -> dict[str, bool]:
    try:
        raised = {flag for member in layout.all_members(document) for flag in _flags_of(member)}
    except Fault as fault:
        raise fault.within(document) from None
    return {flag: flag in raised for flag in FLAGS}


def _flags_of(member: Document) -> Iterator[str]:
    detail = _detail_of(member)
    state, container = text_at(member, "state"), text_at(detail, "lastKnownContainerState")
    if state in _GOING:
        yield "membershipChanging"
    if state in _COMING:
        yield "membersRestarting" if text_at(detail, "lastConfiguredContainer") else "membershipChanging"
    if state in _SHOULD_RUN and container in _DEAD:
        yield "membersDown"
    if state == "config error":
        yield "configErrors"
    if container == "initializing":
        yield "membersInitializing"
    if container == "waiting":
        yield "membersWaiting"
    if state == "create pending" and container == "absent":
        yield "membersWaiting"
        if text_at(detail, "schedulingErrorMessage") is not None:
            yield "membersNotScheduled"


def _detail_of(member: Document) -> Document:
    detail = member.get("stateDetail")
    if detail is not None and not isinstance(detail, dict):
        raise Fault(member, ".stateDetail", f"{values.shown(detail)} is not a mapping; write key: value pairs")
    return detail or {}
