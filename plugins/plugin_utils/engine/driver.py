"""Hands a run's turns to a play, in rounds, so that hosts with nothing to do are left out of its tasks.

A round is a number of turns of one kind on a cast of hosts. A turn that does not fit waits for the next round.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils.errors import present
from ..instances import ending, runner, summary
from ..instances.cluster import Run
from ..state.records import Record
from .errands import errand_key, reply_key
from .workspace import Workspace


@dataclass
class Driver:
    run: Run
    handed_out: bool = False
    cast: set[str] = field(default_factory=set)
    turns_left: int = 0

    def open_round(self, workspace: Workspace) -> Record:
        self._advance(workspace)
        run, turn = self.run, self.run.turn
        if turn is None:
            return self._result()
        with_waves = turn.kind == "hosts" and turn.errands.keys() <= run.hosts_ahead and run.turns_ahead > 0
        self.cast = set(run.hosts_ahead if with_waves else turn.errands)
        self.turns_left = run.turns_ahead if with_waves else 1
        run.turns_ahead = 0
        return self._hand_out(workspace)

    def next_turn(self, workspace: Workspace) -> Record:
        self._advance(workspace)
        turn = self.run.turn
        if turn and turn.kind == "hosts" and self.turns_left and turn.errands.keys() <= self.cast:
            return self._hand_out(workspace)
        return {"ended": False, "kind": "hosts", "title": "nothing"}

    def _advance(self, workspace: Workspace) -> None:
        turn = self.run.turn
        if self.handed_out or (turn is None and self.run.agenda):
            self.handed_out = False
            runner.advance(self.run, {host: workspace.take(reply_key(host)) for host in turn.errands} if turn else {})

    def _hand_out(self, workspace: Workspace) -> Record:
        turn = present(self.run.turn)
        for host, errand in turn.errands.items():
            workspace.put(errand_key(host), errand)
        shown = {
            "ended": False,
            "kind": turn.kind,
            "title": turn.title,
            "cast": sorted(self.cast),
            "turns": self.turns_left,
            "rounds": max(self.run.rounds_ahead, 1),
            "errands": {} if turn.kind == "hosts" else turn.errands,
        }
        self.handed_out, self.turns_left = True, self.turns_left - 1
        return shown

    def _result(self) -> Record:
        run = self.run
        return ended(ending.artifact(run), summary.lines(run), summary.reasons(run) if ending.has_failed(run) else [])


def ended(artifact: Record, lines: list[str], reasons: list[str]) -> Record:
    failure = " | ".join([lines[0], *reasons[:50]]) if reasons else ""
    idle = {"kind": "hosts", "title": "nothing", "cast": [], "turns": 0, "rounds": 0}
    return {"ended": True, **idle, "artifact": artifact, "summary": lines, "failure": failure}
