"""Carries the voters' answers from their task to the status job."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...module_utils.errors import QuorateError
from ..compat.action import Action
from ..config.variables import Variables
from ..engine.workspace import Workspace
from .settings import GROUP
from .votes import ask_voter, verdicts

_WORKSPACE = "votes"


@dataclass
class Votes:
    verdicts: dict[str, dict[str, Any]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def artifact(self) -> dict[str, Any]:
        """Of several masters, `verdict` speaks of the first that is not agreed, or else of the first."""
        telling = min(self.verdicts.values(), key=lambda verdict: verdict["outcome"] == "agreed", default=None)
        return {"verdict": telling, "verdicts": self.verdicts} if telling else {}


def ask(action: Action) -> None:
    """Bad input is kept for the job too: a task that failed would drop a live host from the play."""
    answer: Any
    try:
        answer = ask_voter(action)
    except QuorateError as error:
        answer = str(error)
    Workspace(_WORKSPACE).put(action.variables.host, answer)


def collect(variables: Variables) -> Votes:
    answers = {host: Workspace(_WORKSPACE).take(host) for host in variables.members(GROUP)}
    if errors := {answer for answer in answers.values() if isinstance(answer, str)}:
        return Votes(errors=sorted(errors))
    if absent := sorted(answers.keys() - set(variables.raw.get("ansible_play_hosts_all", ()))):
        return Votes(notes=[f"No master is shown, as the play leaves out {', '.join(absent)}; add {GROUP} to it."])
    return Votes(verdicts(answers))
