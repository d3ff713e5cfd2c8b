"""The errors that reach users as plain sentences, never as tracebacks."""

from __future__ import annotations

from typing import TypeVar

_Value = TypeVar("_Value")


class QuorateError(Exception):
    """The message names the cause and the way out."""


class InputError(QuorateError):
    """Bad input: the message names where the value is, the value and the fix."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"{path}: {problem}")
        self.path = path
        self.problem = problem


class Refusal(QuorateError):
    """The input is sound, but going on would break a safety rule."""


class Unavailable(QuorateError):
    """This machine lacks what it takes, and another may have it."""


class MissingLibrary(QuorateError):
    def __init__(self, library: str, purpose: str, fix: str) -> None:
        super().__init__(f"{purpose} needs the Python library {library}, which is missing; {fix}")


def present(value: _Value | None) -> _Value:
    """A value that earlier steps have set. Unlike `assert`, the check stays under `python -O`."""
    if value is None:
        raise AssertionError("a value is missing that an earlier step should have set")
    return value
