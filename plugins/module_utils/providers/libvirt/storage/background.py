"""Calls that silent storage can hold up for ever."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent import futures
from typing import TypeVar

_Result = TypeVar("_Result")


def call_within(seconds: float, function: Callable[[], _Result]) -> futures.Future[_Result] | None:
    """The finished call, or None if it is still under way."""
    result: futures.Future[_Result] = futures.Future()

    def call() -> None:
        try:
            result.set_result(function())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=call, daemon=True).start()  # an executor's thread would keep the process from ending
    return result if futures.wait([result], seconds).done else None
