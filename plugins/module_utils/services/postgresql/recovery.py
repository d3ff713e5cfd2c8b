"""Brings a stopped server whose history has left the master's back onto it."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

from ...errors import QuorateError
from ...files import write_json
from . import conninfo
from .server import Server

# Both programs put the master's copies in the place of these.
_CONFIGURATION = ("postgresql.conf", "postgresql.auto.conf", "pg_hba.conf", "pg_ident.conf")
_OWN_FILES = (*_CONFIGURATION, "postmaster.opts", "server.crt", "server.key")
_COPY_SECONDS = 7 * 86400


class Recovery:
    def __init__(self, server: Server, folder: str, source: dict[str, str]) -> None:
        self._server = server
        self._kept = os.path.join(folder, "postgresql-settings.json")
        self._source = conninfo.spell({"dbname": "postgres", **{k: v for k, v in source.items() if k != "password"}})
        self._secret = {"PGPASSWORD": source["password"]} if "password" in source else {}

    def rewind(self) -> None:
        server = self._server
        self._keep_settings()
        try:
            if not server.control()["Database cluster state"].startswith("shut down"):
                self._finish_crash_recovery()
            arguments = ("-D", server.data_dir, "--source-server", self._source, "--no-ensure-shutdown")
            server.run("pg_rewind", *arguments, timeout=_COPY_SECONDS, **self._secret).check()
        finally:
            self._restore_settings()

    def copy_afresh(self) -> str | None:
        """Returns where the old data folder went. It is moved only once the copy is whole."""
        server = self._server
        self._keep_settings()
        stamp = time.strftime("%Y%m%dT%H%M%S")
        folder = os.path.realpath(server.data_dir)
        occupied = os.path.isdir(folder) and bool(os.listdir(folder))
        if occupied and os.path.ismount(folder):
            raise QuorateError(f"{folder} is a mount point and cannot be set aside; empty it by hand, and run again")
        target = f"{folder}.replaced-{stamp}.new" if occupied else folder
        arguments = ("-D", target, "-d", self._source, "--checkpoint=fast", "--no-password")
        server.run("pg_basebackup", *arguments, timeout=_COPY_SECONDS, **self._secret).check()
        os.chmod(target, 0o700)
        if occupied:
            os.rename(folder, f"{folder}.replaced-{stamp}")
            os.rename(target, folder)
        self._restore_settings()
        return f"{folder}.replaced-{stamp}" if occupied else None

    def _finish_crash_recovery(self) -> None:
        """pg_rewind would do this itself, but let the checkpoint remove the very log that it then needs."""
        server = self._server
        with suppress(FileNotFoundError):
            os.unlink(server.path("standby.signal"))  # a single-user server refuses it
        options = ("-D", server.data_dir, *server.start_options(), "-c", "wal_keep_size=1000TB")
        server.run("postgres", "--single", *options, "template1").check()

    def _keep_settings(self) -> None:
        if not os.path.exists(self._kept):  # else a run died midway, and the folder has the master's
            write_json(self._kept, {name: text for name in _OWN_FILES if (text := self._server.read(name))})

    def _restore_settings(self) -> None:
        self._server.write("standby.signal", "")
        with open(self._kept, encoding="utf-8") as file:
            for name, text in json.load(file).items():
                self._server.write(name, text)
        os.unlink(self._kept)
