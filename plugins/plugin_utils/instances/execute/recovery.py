"""What to do next about an open step, from what its hosts show. One rule ends a fresh step and an abandoned one.

It rests on this: a guest is defined on a move's target only once its disks are whole there.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ...state.records import Record

SOURCE, TARGET = "source", "target"
DONE, UNDONE, OPEN = "done", "undone", "open"
LOOKS = ("look", "look again", "look once more")

Action = tuple[str, str]  # a side, and an operation


class Side(NamedTuple):
    state: str  # seen, fenced or silent
    guest: Record | None = None

    @property
    def runs(self) -> bool:
        return self.guest is not None and self.guest["state"] == "running"

    @property
    def in_transit(self) -> bool:
        return self.guest is not None and self.guest["state"] == "in_transit"


@dataclass
class Attempt:
    """What this run has tried about a step. No action is tried twice, so every step comes to an end."""

    fresh: bool
    tried: dict[Action, str | None] = field(default_factory=dict)  # the error, if any
    final: bool = False  # its error lies with the guest, and not with a host
    locked: bool = False  # it is to be tried again

    def worked(self, action: Action) -> bool:
        return self.tried.get(action, "") is None

    def failed(self, action: Action) -> bool:
        return bool(self.tried.get(action))

    @property
    def errors(self) -> dict[Action, str]:
        return {action: error for action, error in self.tried.items() if error}


class Ruling(NamedTuple):
    """The outcome stands once each of the actions has been tried."""

    outcome: str
    actions: tuple[Action, ...] = ()


def rule(step: Record, source: Side, target: Side, attempt: Attempt, runs_elsewhere: bool = False) -> Ruling:
    if "silent" in (source.state, target.state):
        return Ruling(OPEN)
    if runs_elsewhere or (source.runs and target.runs and step["action"] in ("migrate", "restart")):
        return Ruling(UNDONE)  # someone has acted by hand; touch nothing, and let the hosts tell where it is
    if source.in_transit:
        return Ruling(OPEN, tuple((SOURCE, look) for look in LOOKS))
    if target.in_transit:  # with its source at rest, it waits for a migration that will never go on
        return Ruling(OPEN, (*((TARGET, look) for look in LOOKS), (TARGET, "discard")))
    if step["action"] == "migrate":
        return _move(step, source, target, attempt)
    if target.state == "fenced":
        return Ruling(UNDONE)
    if step["action"] in ("create", "restart"):
        return _establish(step, source, target, attempt)
    return _in_place(step, target, attempt)


def _when(condition: object, side: str, op: str) -> tuple[Action, ...]:
    return ((side, op),) if condition else ()


def _move(step: Record, source: Side, target: Side, attempt: Attempt) -> Ruling:
    send, arrive = (SOURCE, "send"), (TARGET, "arrive")
    if target.state == "fenced":
        return _move_to_dead_host(step, source)
    if attempt.fresh and send not in attempt.tried and not attempt.errors:
        if not source.guest:  # someone has removed it since it was planned
            return Ruling(UNDONE, _when(attempt.tried, TARGET, "discard"))
        return Ruling(OPEN, (*_when(step["cargo"] or step.get("prepare"), TARGET, "receive"), send))
    if not attempt.worked(send) and (TARGET, LOOKS[0]) not in attempt.tried:
        return Ruling(OPEN, ((TARGET, LOOKS[0]),))  # the target counts only as seen after the source came to rest
    if _has_left(step, source, target, attempt):
        verified = source.guest and (not attempt.failed(arrive) or target.runs)
        copied = source.state == "seen" and step["cargo"] and not attempt.failed(arrive)
        return Ruling(DONE, (arrive, *_when(verified or copied, SOURCE, "release")))
    if source.state == "seen" and not source.guest:
        return Ruling(UNDONE)  # it is on neither host, so no disk is known to be the lesser
    if target.guest and target.guest["autostart"] and attempt.failed((TARGET, "release")):
        return Ruling(OPEN)  # the target's next boot would start it beside the source's
    return Ruling(UNDONE, (*_when(target.guest, TARGET, "release"), (TARGET, "discard"), *_resume(step, source)))


def _has_left(step: Record, source: Side, target: Side, attempt: Attempt) -> bool:
    arrival_failed = attempt.failed((TARGET, "arrive"))
    if source.runs:
        return False
    if target.guest:
        # Only a copy that never ran may be given up for the source's.
        return not (attempt.fresh and arrival_failed and source.guest and not target.runs)
    lost = source.state == "seen" and not source.guest and not step["local"]
    return (attempt.worked((SOURCE, "send")) or lost) and not arrival_failed


def _move_to_dead_host(step: Record, source: Side) -> Ruling:
    if source.state == "seen" and not source.guest:
        return Ruling(DONE)
    if step["local"] and not source.runs and (step["arriving"] or source.state == "fenced"):
        return Ruling(OPEN)  # it may have run on the target, whose disks would then be the newer
    if step["autostart"] and step["arriving"]:
        return Ruling(OPEN)  # the target may start it when it boots
    return Ruling(UNDONE, _resume(step, source))


def _resume(step: Record, source: Side) -> tuple[Action, ...]:
    if not source.guest:
        return ()
    # A send switches autostart off, or a reboot of the source in the middle would start a second copy.
    return (*_when(step["autostart"], SOURCE, "rearm"), *_when(step["start"] and not source.runs, SOURCE, "start"))


def _establish(step: Record, source: Side, target: Side, attempt: Attempt) -> Ruling:
    order = (TARGET, "create" if step["action"] == "create" or step["recreate"] else "restart")
    if source.runs:
        return Ruling(UNDONE)
    if attempt.fresh and order not in attempt.tried:
        return Ruling(OPEN, (order,))
    if attempt.worked(order):
        return Ruling(DONE)
    if not target.guest:
        return Ruling(UNDONE, ((TARGET, "discard"),))
    return Ruling(DONE, (*_when(not _is_marked(step, target), TARGET, "mark"), *_start(step, target)))


def _in_place(step: Record, host: Side, attempt: Attempt) -> Ruling:
    action = step["action"]
    order = (TARGET, "mark" if action == "update" else action)
    if action == "delete":
        return Ruling(UNDONE if attempt.failed(order) and host.guest else DONE, (order,))
    if attempt.fresh and order not in attempt.tried:
        return Ruling(OPEN, (order,))
    if not host.guest:
        return Ruling(UNDONE)
    if action in ("start", "stop"):
        if not attempt.worked(order) and host.runs != (action == "start"):
            return Ruling(UNDONE)
        return Ruling(DONE, _when(step["remark"] and not _is_marked(step, host), TARGET, "mark"))
    took = attempt.worked(order) or _is_marked(step, host)
    restart = _start(step, host) if action != "update" and not attempt.worked(order) else ()
    return Ruling(DONE if took else UNDONE, (*_when(action == "rebuild" and not took, TARGET, "discard"), *restart))


def _start(step: Record, side: Side) -> tuple[Action, ...]:
    return _when(step["start"] and not side.runs, TARGET, "start")


def _is_marked(step: Record, side: Side) -> bool:
    return side.guest is not None and side.guest["mark"] == step["mark"]
