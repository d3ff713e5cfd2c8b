"""Lines for the person who runs the playbook. Any process that a task has forked may write them."""

from __future__ import annotations

from ansible import constants
from ansible.utils.display import Display


def _stdout_is_for_programs() -> bool:
    return "json" in str(constants.DEFAULT_STDOUT_CALLBACK).lower()


def say(text: str) -> None:
    Display().display(text, stderr=_stdout_is_for_programs())


def warn(text: str) -> None:
    """Display.warning would keep it for the end of a task, and a job's process has none."""
    Display().display(f"[WARNING]: {text}", color=constants.COLOR_WARN, stderr=True)


def failure_message(headline: str, reason: str | None) -> str:
    """For the task that fails a job; empty if it has not failed. A person has just read the reason."""
    if not reason:
        return ""
    return f"{headline} | {reason}" if _stdout_is_for_programs() else f"{headline}; the summary above says why"
