"""The errors that reach users as plain sentences, never as tracebacks."""

from __future__ import annotations

from typing import TypeVar

_Value = TypeVar("_Value")


class QuorateError(Exception):
    """The message names the cause and the way out."""


class InputError(QuorateError):
    """Bad input: the message names the place, the value and the mend."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")
        self.place = place
        self.problem = problem


class Refusal(QuorateError):
    """The input is sound, but going on would break a safety rule."""


class MissingLibrary(QuorateError):
    def __init__(self, library: str, purpose: str, mend: str) -> None:
        super().__init__(f"{purpose} needs the Python library {library}, which is missing; {mend}")


def present(value: _Value | None) -> _Value:
    """A value that earlier steps have set. Unlike `assert`, the check stays under `python -O`."""
    if value is None:
        raise AssertionError("a value is missing that an earlier step should have set")
    return value
