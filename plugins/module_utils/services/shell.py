"""Runs programs with a deadline."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import QuorateError

_TAIL_BYTES = 1 << 20


class Done(NamedTuple):
    label: str
    code: int
    output: str
    errors: str

    def check(self) -> str:
        if self.code != 0:
            lines = [line.strip() for line in (self.errors.strip() or self.output).splitlines() if line.strip()]
            said = " / ".join(lines[-3:])[-400:]
            raise QuorateError(f"{self.label} exited {self.code}" + (f" ({said})" if said else ""))
        return self.output


def find(program: str) -> str | None:
    return shutil.which(program, path=os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"]))


def run(
    command: list[str], timeout: float, label: str | None = None, env: dict[str, str] | None = None, **options: Any
) -> Done:
    """Only the end of a long output is kept. `options` are Popen's."""
    label = label or os.path.basename(command[0])
    # Files, because a daemon that the command starts would hold a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                [find(command[0]) or command[0], *command[1:]],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env={**os.environ, **(env or {})},
                start_new_session=True,
                **options,
            )
        except OSError as error:
            raise QuorateError(f"{label} cannot be run: {error.strerror}") from None
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise QuorateError(f"{label} did not end within {timeout:g} s") from None
        return Done(label, process.returncode, _tail(output), _tail(errors))


def _tail(file: Any) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return file.read().decode("utf-8", "replace")
