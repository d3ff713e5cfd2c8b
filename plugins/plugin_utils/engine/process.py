"""The process in which a job lives. Each task of a play has a process of its own, and a generator cannot move."""

from __future__ import annotations

import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any, NoReturn

from ...module_utils.errors import QuorateError
from ...module_utils.ledger.ledger import LEASE_SECONDS
from ..words import abridged
from .exchange import Exchange
from .job import Context, Job, Round, Silence
from .liveness import state_of
from .result import Abandoned, Result, with_result
from .wire import Wire

TICK_SECONDS = 10  # between two lines of progress, and two renewals of the lease
WATCH_SECONDS = 0.2


def spawn(start: Callable[[Context], Job[Result]], context: Context) -> str:
    """Returns the path of the job's socket, which lies in a folder that only this user can enter."""
    path = os.path.join(tempfile.mkdtemp(prefix="quorate-"), "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen(socket.SOMAXCONN)
        if child := os.fork():
            os.waitpid(child, 0)
            return path
        try:
            os.setsid()  # so that it outlives a signal to the playbook's group for long enough to tidy up
            if not os.fork():
                _Process(context, listener, path).run(start)
        finally:
            os._exit(0)


class _Process:
    def __init__(self, context: Context, listener: socket.socket, path: str) -> None:
        self._context, self._listener, self._path = context, listener, path
        self._exchange = Exchange()
        self._result_is_fetched = threading.Event()
        self._is_in_job = False

    def run(self, start: Callable[[Context], Job[Result]]) -> NoReturn:
        signal.signal(signal.SIGTERM, self._abandon)
        signal.signal(signal.SIGINT, self._abandon)
        try:
            for work in (self._accept, self._watch_playbook):
                threading.Thread(target=work, daemon=True).start()
            self._exchange.finish(self._drive(with_result(start, self._context)))
            self._result_is_fetched.wait()
        finally:
            self._exit()

    def _exit(self) -> NoReturn:
        shutil.rmtree(os.path.dirname(self._path), ignore_errors=True)
        os._exit(0)

    def _abandon(self, *_signal: object) -> None:
        """Between rounds the job gives its lease back. In a round a step may run on, so the lease must expire."""
        if not self._is_in_job:
            self._exit()
        raise Abandoned

    def _drive(self, job: Job[Result]) -> Result:
        replies: Any = None
        while True:
            self._is_in_job = True
            try:
                round_ = job.send(replies)
            except StopIteration as end:
                return end.value
            finally:
                self._is_in_job = False
            while state_of(self._context.pid) == "stopped":
                time.sleep(WATCH_SECONDS)
            replies = self._exchange.carry(round_, self._ticker(round_))

    def _ticker(self, round_: Round) -> Callable[[list[str]], None]:
        began = last = time.monotonic()

        def tick(at_work: list[str]) -> None:
            nonlocal last
            if at_work and time.monotonic() - last >= TICK_SECONDS and state_of(self._context.pid) == "running":
                last = time.monotonic()
                self._context.say(f"Still at work on {abridged(at_work)} after {last - began:.0f} s: {round_.title}")
                with suppress(QuorateError):  # the job meets the same fault at its next write
                    if self._context.keep_alive:
                        self._context.keep_alive()

        return tick

    def _watch_playbook(self) -> None:
        last_seen_running = time.monotonic()
        while (state := state_of(self._context.pid)) != "ended":
            if state == "running":
                last_seen_running = time.monotonic()
            elif time.monotonic() - last_seen_running > LEASE_SECONDS - WATCH_SECONDS * 10:
                break
            time.sleep(WATCH_SECONDS)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        time.sleep(TICK_SECONDS)  # the ledger may not answer
        self._exit()

    def _accept(self) -> None:
        while True:
            threading.Thread(target=self._serve, args=(Wire(self._listener.accept()[0]),), daemon=True).start()

    def _serve(self, wire: Wire) -> None:
        with closing(wire), suppress(OSError):
            request = wire.receive()
            {"stage": self._serve_stage, "calls": self._serve_calls, "hook": self._serve_hook}[request["op"]](
                wire, request
            )

    def _serve_stage(self, wire: Wire, request: Mapping[str, Any]) -> None:
        instructions = self._exchange.next_stage(request["hosts"], request["forks"])
        if instructions["ended"]:
            shutil.rmtree(os.path.dirname(self._path), ignore_errors=True)  # before the playbook can end
        wire.send(instructions)
        if instructions["ended"]:
            self._result_is_fetched.set()

    def _serve_calls(self, wire: Wire, request: Mapping[str, Any]) -> None:
        while taken := self._exchange.take(request["host"], request["delegate"]):
            number, call = taken
            try:
                reply = wire.ask(asdict(call))
            except OSError:
                self._exchange.lose_task(number)
                return
            self._exchange.answer(number, Silence(**reply["silence"]) if "silence" in reply else reply["result"])
        wire.send(None)

    def _serve_hook(self, wire: Wire, request: Mapping[str, Any]) -> None:
        self._exchange.answer_hook(request["host"], request["error"])
        wire.send(None)
