"""A host's stamp and locks: whose host it is, which run may change it, and whether one is doing so."""

from __future__ import annotations

import fcntl
import os
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import QuorateError, Refusal, present
from ..files import LockTimeout, boot_id, locked
from . import records
from .request import Request

if TYPE_CHECKING:
    from .protocol import StampRecord

STAMP_LOCK_WAIT = 30


class Refused(Refusal):
    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Stamp:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._path = os.path.join(request.state_dir, "stamp.json")
        self._step_lock = os.path.join(request.state_dir, "step.lock")
        self._last_call = Path(request.state_dir, "last-call")

    def read(self) -> StampRecord | None:
        try:
            return records.read(self._path)
        except records.BadRecord as error:
            raise Refused("bad_stamp", f"{self._request.name}: {error}") from None

    def claim(self) -> None:
        """Write the request's token. This takes no step lock, so that it can overtake a running step."""
        request = self._request
        with self._writing(), self._stamp_lock():
            old = self.read()
            if old:
                self._check_claim(old)
            new: StampRecord = {
                "cluster": present(request.cluster),
                "ledger": present(request.ledger),
                "host_id": old["host_id"] if old else str(uuid.uuid4()),
                "token": present(request.token),
            }
            if new != old:
                records.write(self._path, new)

    def _stamp_lock(self) -> AbstractContextManager[int]:
        os.makedirs(self._request.state_dir, exist_ok=True)
        return locked(os.path.join(self._request.state_dir, "stamp.lock"), STAMP_LOCK_WAIT)

    def try_writing(self) -> None:
        """Raises what a claim would, with a file that has no name. Another user than the owner may still look."""
        state_dir = Path(self._request.state_dir)
        folder = next(one for one in (state_dir, *state_dir.parents) if one.exists())
        if os.geteuid() in (0, folder.stat().st_uid):
            with self._writing(), tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.write(b"\0")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise
        except OSError as error:
            raise QuorateError(
                f"its state folder {self._request.state_dir} cannot be written: {error.strerror}"
            ) from None

    def _check_claim(self, stamp: StampRecord) -> None:
        request, token = self._request, stamp["token"]
        claim = present(request.token)
        if stamp["cluster"] != request.cluster:
            raise Refused(
                "other_ledger",
                f"{request.name} belongs to cluster {stamp['cluster']}, not {request.cluster}; set quorate_cluster,"
                f" or remove {self._path} and run quorate.cluster.adopt to hand the host over",
            )
        if stamp["ledger"] != request.ledger and not request.adopt:
            raise Refused(
                "other_ledger",
                f"{request.name} was stamped by another ledger; point quorate_ledger at that one,"
                " or run quorate.cluster.adopt if it is lost",
            )
        if token["number"] > claim["number"]:
            raise Refused(
                "newer_token",
                f"{request.name} has seen token {token['number']}, newer than this run's {claim['number']}:"
                " another run took over, or the ledger is an old copy, which quorate.cluster.adopt fixes",
            )
        if token != claim and token not in request.known_tokens and not request.adopt:
            raise Refused(
                "foreign_token",
                f"{request.name} holds token {token['number']}, which this ledger did not issue: a copy of the ledger"
                " was used; point quorate_ledger at that copy, or run quorate.cluster.adopt",
            )

    def is_overtaken(self) -> bool:
        stamp = self.read()
        return not stamp or stamp["token"] != self._request.token

    def check_step(self) -> None:
        name = self._request.name
        if self.is_overtaken():
            raise Refused("newer_token", f"another run has taken {name} over; run this job again when it has ended")
        if self._request.boot != boot_id():
            raise Refused("rebooted", f"{name} has rebooted since this run looked at it; run the job again")

    @contextmanager
    def stepping(self, wait: float) -> Iterator[None]:
        """Hold the step lock, and leave the time at which it was let go."""
        name, timeout = self._request.name, self._request.timeout
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._step_lock, wait))
            except LockTimeout:
                message = f"an earlier run's step still runs on {name} after {timeout:g} s; try again when it has ended"
                raise Refused("busy", message) from None
            stack.callback(self._last_call.touch)
            yield

    def busy(self) -> str | None:
        try:
            with open(self._step_lock, "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            age = time.time() - self._last_call.stat().st_mtime
        except BlockingIOError:
            return "running"
        except FileNotFoundError:
            return None
        return "lingering" if abs(age) < self._request.linger else None
