"""What to do next about an open step, from what its hosts show. One rule ends a fresh step and an abandoned one.

It rests on this: a guest is defined on a move's target only once its disks are whole there.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ....module_utils.host.protocol import Guest
from ...state.records import StepRecord

SOURCE, TARGET = "source", "target"
DONE, UNDONE, OPEN = "done", "undone", "open"
LOOKS = ("look", "look again", "look once more")

Action = tuple[str, str]  # a side, and an operation


class Side(NamedTuple):
    state: str  # seen, fenced or silent
    guest: Guest | None = None

    @property
    def runs(self) -> bool:
        return self.guest is not None and self.guest["state"] == "running"

    @property
    def is_well(self) -> bool:
        return self.guest is not None and self.runs and not self.guest.get("condition")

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
    was_down: bool = False  # a guest that ran before its move was seen running nowhere
    autostarted: bool = False  # before the step

    def worked(self, action: Action) -> bool:
        return self.tried.get(action, "") is None

    def failed(self, action: Action) -> bool:
        return bool(self.tried.get(action))

    @property
    def errors(self) -> dict[Action, str]:
        return {action: error for action, error in self.tried.items() if error}


class Decision(NamedTuple):
    """The outcome stands once each of the actions has been tried."""

    outcome: str
    actions: tuple[Action, ...] = ()


def decide(step: StepRecord, source: Side, target: Side, attempt: Attempt, runs_elsewhere: bool = False) -> Decision:
    if "silent" in (source.state, target.state):
        return Decision(OPEN)
    if runs_elsewhere or (source.runs and target.runs and step["action"] in ("migrate", "restart")):
        return Decision(UNDONE)  # someone has acted by hand; touch nothing, and let the hosts tell where it is
    if source.in_transit:
        return Decision(OPEN, tuple((SOURCE, look) for look in LOOKS))
    if target.in_transit:  # with its source at rest, it waits for a migration that will never go on
        return Decision(OPEN, (*((TARGET, look) for look in LOOKS), (TARGET, "discard")))
    if step["action"] == "migrate":
        return _move(step, source, target, attempt)
    if step["action"] == "move_disks":
        return _move_disks(step, target, attempt)
    if target.state == "fenced":
        return Decision(UNDONE)
    if step["action"] in ("create", "restart"):
        return _establish(step, source, target, attempt)
    return _in_place(step, target, attempt)


def _when(condition: object, side: str, op: str) -> tuple[Action, ...]:
    return ((side, op),) if condition else ()


def _move(step: StepRecord, source: Side, target: Side, attempt: Attempt) -> Decision:
    send, arrive = (SOURCE, "send"), (TARGET, "arrive")
    if target.state == "fenced":
        return _move_to_dead_host(step, source)
    if attempt.fresh and send not in attempt.tried and not attempt.errors:
        if not source.guest:  # someone has removed it since it was planned
            return Decision(UNDONE, _when(attempt.tried, TARGET, "discard"))
        return Decision(OPEN, (*_when(step["cargo"] or step.get("prepare"), TARGET, "receive"), send))
    if not attempt.worked(send) and (TARGET, LOOKS[0]) not in attempt.tried:
        return Decision(OPEN, ((TARGET, LOOKS[0]),))  # the target counts only as seen after the source came to rest
    if _has_left(step, source, target, attempt):
        verified = source.guest and (not attempt.failed(arrive) or target.runs)
        copied = source.state == "seen" and step["cargo"] and not attempt.failed(arrive)
        return Decision(DONE, (arrive, *_when(verified or copied, SOURCE, "release")))
    if source.state == "seen" and not source.guest:
        return Decision(UNDONE)  # it is on neither host, so no disk is known to be the lesser
    if target.guest and target.guest["autostart"] and attempt.failed((TARGET, "release")):
        return Decision(OPEN)  # the target's next boot would start it beside the source's
    return Decision(UNDONE, (*_when(target.guest, TARGET, "release"), (TARGET, "discard"), *_resume(step, source)))


def _has_left(step: StepRecord, source: Side, target: Side, attempt: Attempt) -> bool:
    arrival_failed = attempt.failed((TARGET, "arrive"))
    if source.runs:
        return False
    if target.guest:
        # Only a copy that never ran may be given up for the source's.
        return not (attempt.fresh and arrival_failed and source.guest and not target.runs)
    lost = source.state == "seen" and not source.guest and not step["local"]
    return (attempt.worked((SOURCE, "send")) or lost) and not arrival_failed


def _move_to_dead_host(step: StepRecord, source: Side) -> Decision:
    if source.state == "seen" and not source.guest:
        return Decision(DONE)
    if step["local"] and not source.runs and (step["arriving"] or source.state == "fenced"):
        return Decision(OPEN)  # it may have run on the target, whose disks would then be the newer
    if step["autostart"] and step["arriving"]:
        return Decision(OPEN)  # the target may start it when it boots
    return Decision(UNDONE, _resume(step, source))


def _resume(step: StepRecord, source: Side) -> tuple[Action, ...]:
    if not source.guest:
        return ()
    # A send switches autostart off, or a reboot of the source in the middle would start a second copy.
    return (*_when(step["autostart"], SOURCE, "rearm"), *_when(step["start"] and not source.runs, SOURCE, "start"))


def _move_disks(step: StepRecord, host: Side, attempt: Attempt) -> Decision:
    copy, switch, discard = ((TARGET, op) for op in ("copy_disks", "switch_disks", "discard"))
    if host.state == "fenced":
        return Decision(
            OPEN if step["arriving"] else UNDONE
        )  # only its host knows whether it has written to the copies
    if attempt.fresh and host.guest and not attempt.errors and switch not in attempt.tried:
        return Decision(OPEN, (copy, switch))
    if attempt.failed(discard):
        return Decision(OPEN)
    end = _when(not attempt.worked(switch), TARGET, "discard")
    if not host.guest or host.guest["storage"] != step["after"]["facts"]["storage"]:
        return Decision(UNDONE, end)
    return Decision(DONE, (*end, *_when(not _is_marked(step, host), TARGET, "mark")))


def _establish(step: StepRecord, source: Side, target: Side, attempt: Attempt) -> Decision:
    order = (TARGET, "create" if step["action"] == "create" or step["recreate"] else "restart")
    if source.runs:
        return Decision(UNDONE)
    if attempt.fresh and order not in attempt.tried:
        return Decision(OPEN, (order,))
    if attempt.worked(order):
        return Decision(DONE)
    if not target.guest:
        return Decision(UNDONE, ((TARGET, "discard"),))
    return Decision(DONE, (*_when(not _is_marked(step, target), TARGET, "mark"), *_start(step, target)))


def _in_place(step: StepRecord, host: Side, attempt: Attempt) -> Decision:
    action = step["action"]
    order = (TARGET, "mark" if action == "update" else action)
    if action == "delete":
        return Decision(UNDONE if attempt.failed(order) and host.guest else DONE, (order,))
    if attempt.fresh and order not in attempt.tried:
        return Decision(OPEN, (order,))
    if not host.guest:
        return Decision(UNDONE)
    if action in ("start", "stop"):
        if not (host.is_well if action == "start" else attempt.worked(order) or not host.runs):
            return Decision(UNDONE)
        return Decision(DONE, _when(step["remark"] and not _is_marked(step, host), TARGET, "mark"))
    took = attempt.worked(order) or _is_marked(step, host)
    restart = _start(step, host) if action != "update" and not attempt.worked(order) else ()
    return Decision(DONE if took else UNDONE, (*_when(action == "rebuild" and not took, TARGET, "discard"), *restart))


def _start(step: StepRecord, side: Side) -> tuple[Action, ...]:
    return _when(step["start"] and not side.runs, TARGET, "start")


def _is_marked(step: StepRecord, side: Side) -> bool:
    return side.guest is not None and side.guest["mark"] == step["mark"]
