"""A deadline that holds whatever the work waits for.

A call into a hung daemon or a hung mount cannot be interrupted, and may outlast even SIGKILL. So the work runs in a
child process that holds none of the connection's pipes, and that nobody waits for once it is late.
"""

from __future__ import annotations

import os
import signal
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, TypeVar

from .errors import QuorateError

_Result = TypeVar("_Result")

_ORPHAN_SECONDS = 5  # by which a late child whose parent has died outlives its deadline

_to_parent: Connection | None = None


class Overdue(QuorateError):
    def __init__(self, seconds: float, progress: Any) -> None:
        super().__init__(f"no answer within {seconds:g} s")
        self.seconds = seconds
        self.progress = progress  # as the work last gave it to `allow`


def within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """The result of `work`, or Overdue. What the work changes in memory is lost, and its result is pickled."""
    reader, writer = Pipe(duplex=False)
    child = os.fork()
    if not child:
        reader.close()
        _work_and_exit(writer, seconds, work)
    writer.close()
    with reader:
        try:
            return _await_result(reader, seconds)
        except Overdue:
            os.kill(child, signal.SIGKILL)
            raise


def allow(seconds: float, progress: object = None) -> None:
    """For the work: its deadline is now `seconds` away. Outside `within` it does nothing."""
    if _to_parent:
        signal.setitimer(signal.ITIMER_REAL, seconds + _ORPHAN_SECONDS)
        _to_parent.send(("allow", (seconds, progress)))


def _await_result(reader: Connection, seconds: float) -> Any:
    progress = None
    while reader.poll(seconds):
        try:
            kind, value = reader.recv()
        except EOFError:
            raise QuorateError("the process that did the work has died") from None
        if kind == "result":
            return value
        if kind == "error":
            raise value
        seconds, progress = value
    raise Overdue(seconds, progress)


def _work_and_exit(writer: Connection, seconds: float, work: Callable[[], object]) -> NoReturn:
    global _to_parent
    try:
        _to_parent, null = writer, os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(null, descriptor)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        allow(seconds)
        writer.send(_outcome(work))
    finally:
        os._exit(0)


def _outcome(work: Callable[[], object]) -> tuple[str, object]:
    try:
        return "result", work()
    except OSError as error:
        return "error", error
    except QuorateError as error:
        return "error", QuorateError(str(error))  # not every subclass can be unpickled
    except Exception:
        return "error", RuntimeError(traceback.format_exc())
