"""Lines of JSON over a Unix socket, between the role's tasks and the job's process."""

from __future__ import annotations

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Wire:
    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._lines = connection, connection.makefile("rb")

    def send(self, message: object) -> None:
        self._connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> Any:
        line = self._lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError("the other end has gone")
        return json.loads(line)

    def ask(self, message: object) -> Any:
        self.send(message)
        return self.receive()

    def close(self) -> None:
        self._lines.close()
        self._connection.close()


@contextmanager
def connect(path: str) -> Iterator[Wire]:
    """Raises OSError, then or later, if the job's process has ended."""
    connection = socket.socket(socket.AF_UNIX)
    wire = Wire(connection)
    try:
        connection.connect(path)
        yield wire
    finally:
        wire.close()
