"""Runs the programs that rewrite a data folder from the master."""

from __future__ import annotations

from typing import NamedTuple

from .. import shell
from . import conninfo, layout
from .server import Server


class Copier(NamedTuple):
    server: Server
    folder: str  # the voter's
    lock: int  # each program holds it too, so that one which outlives a killed rejoin keeps the next out

    def run(self, program: str, *arguments: str, source: dict[str, str] | None = None) -> shell.Done:
        """With `source`, the last argument is the option that takes a connection string."""
        login = {"dbname": "postgres", **(source or {})}
        secret = {"PGPASSWORD": login.pop("password")} if "password" in login else {}
        words = (*arguments, conninfo.spell(login)) if source else arguments
        return self.server.run(program, *words, timeout=layout.COPY_SECONDS, holding=[self.lock], **secret)
