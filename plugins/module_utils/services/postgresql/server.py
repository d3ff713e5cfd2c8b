"""One PostgreSQL server on this host: its folders, its programs and its process."""

from __future__ import annotations

import glob
import os
import pwd
import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...errors import QuorateError
from .. import shell, units
from ..base import LOOK_SECONDS, Context
from ..protocol import Options
from . import shutdown

_USUAL_PLACES = ("/var/lib/postgresql/*/*", "/var/lib/pgsql/*/data", "/var/lib/pgsql/data")
_CONNECT_SECONDS = 10
_PING_SECONDS = 3
_OLDEST = 13  # the first to change primary_conninfo without a restart

# A user's function must not stand in for a built-in one, nor an application's timeout end our checkpoint.
_SESSION = "-c search_path=pg_catalog -c statement_timeout=0"


class Server:
    def __init__(self, options: Options, context: Context) -> None:
        self._options = options
        self._timeout = context.timeout

    @cached_property
    def data_dir(self) -> str:
        if "data_dir" in self._options:
            return os.path.normpath(self._options["data_dir"])
        found = [os.path.dirname(path) for place in _USUAL_PLACES for path in glob.glob(f"{place}/PG_VERSION")]
        found = [path for path in found if ".replaced-" not in path]
        if len(found) != 1:
            raise QuorateError(f"{len(found)} PostgreSQL data folders are in the usual places; set data_dir")
        return found[0]

    def path(self, name: str) -> str:
        return os.path.join(self.data_dir, name)

    def read(self, name: str) -> str:
        try:
            with open(self.path(name), encoding="utf-8", errors="surrogateescape") as file:
                return file.read()
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise QuorateError(f"{self.path(name)} cannot be read ({error.strerror}); run with become") from None

    def write(self, name: str, content: str) -> None:
        draft = self.path(f"{name}.new")
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW
        with open(os.open(draft, flags, 0o600), "w", encoding="utf-8", errors="surrogateescape") as file:
            os.fchown(file.fileno(), self.owner.pw_uid, self.owner.pw_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, self.path(name))

    @property
    def version(self) -> str:
        return self.read("PG_VERSION").strip()

    def require_data(self) -> None:
        if not self.version:
            raise QuorateError(f"{self.data_dir} holds no PostgreSQL data; check data_dir")
        if int(self.version.split(".")[0]) < _OLDEST:
            raise QuorateError(f"PostgreSQL {self.version} is too old; upgrade to {_OLDEST} or newer")

    @cached_property
    def owner(self) -> pwd.struct_passwd:
        if os.geteuid() != 0:
            return pwd.getpwuid(os.geteuid())
        try:
            return pwd.getpwuid(os.stat(self.path("PG_VERSION")).st_uid) if self.version else pwd.getpwnam("postgres")
        except KeyError:
            raise QuorateError("the user that runs PostgreSQL does not exist; install the server") from None

    def run(
        self, program: str, *arguments: str, timeout: float | None = None, holding: Sequence[int] = (), **env: str
    ) -> shell.Done:
        """`holding` are locks that the program inherits."""
        user = self.owner
        switch: dict[str, Any] = {
            "user": user.pw_uid,
            "group": user.pw_gid,
            "extra_groups": os.getgrouplist(user.pw_name, user.pw_gid),
        }
        return shell.run(
            [self._program(program), *arguments],
            timeout or self._timeout,
            # The server keeps the locale that starts it; only the messages must be English.
            env={
                "HOME": user.pw_dir,
                "LC_ALL": "",
                "LANGUAGE": "",
                "LC_MESSAGES": "C",
                "PGCONNECT_TIMEOUT": str(_CONNECT_SECONDS),
                **env,
            },
            cwd="/",
            pass_fds=holding,
            **(switch if os.geteuid() == 0 else {}),
        )

    def sql(self, statement: str, timeout: float = LOOK_SECONDS) -> list[str]:
        """The fields of the first row, over the server's own socket."""
        port, sockets = [*self.read("postmaster.pid").splitlines(), *[""] * 5][3:5]
        login = ("-h", sockets or "localhost", "-p", port, "-U", self._options.get("user", self.owner.pw_name))
        query = ("-XAtwq", "-F", "\t", *login, "-d", "postgres", "-c", statement)
        printed = self.run("psql", *query, timeout=timeout, PGOPTIONS=_SESSION)
        return printed.check().partition("\n")[0].split("\t")

    def takes_connections(self) -> bool:
        """It needs no login, and holds for a full server too. Clients may be served even if the socket is gone."""
        port, sockets, address = [*self.read("postmaster.pid").splitlines(), *[""] * 6][3:6]
        places = filter(None, (sockets, "localhost" if address == "*" else address))
        ping = ("-q", "-p", port, "-t", str(_PING_SECONDS), "-d", "postgres")
        for place in places:
            if (done := self.run("pg_isready", "-h", place, *ping, timeout=LOOK_SECONDS)).code not in (1, 2):
                done.check()
                return True
        return False

    def setting(self, name: str) -> str:
        """What the files say, whether the server runs or not."""
        arguments = ("-C", name, "-D", self.data_dir, *self.start_options())
        return self.run("postgres", *arguments, timeout=LOOK_SECONDS).check().rstrip("\n")

    def control(self) -> dict[str, str]:
        lines = self.run("pg_controldata", "-D", self.data_dir, timeout=LOOK_SECONDS).check().splitlines()
        return {key: value.strip() for key, _colon, value in (line.partition(":") for line in lines)}

    def is_running(self) -> bool:
        """After a boot, another process may have the number in postmaster.pid. The server works in its data folder."""
        pid = self.read("postmaster.pid").partition("\n")[0].lstrip("-")
        try:
            return pid.isdigit() and os.path.samefile(f"/proc/{pid}/cwd", self.data_dir)
        except FileNotFoundError:
            return False
        except PermissionError:
            return self.run("pg_ctl", "status", "-D", self.data_dir).code == 0

    def is_standby(self) -> bool:
        return os.path.exists(self.path("standby.signal"))

    def start(self) -> None:
        if self.is_running():
            return
        if self.unit:
            units.systemctl("restart", self.unit, timeout=self._timeout).check()  # systemd may think that it runs
            return
        log = self._options.get("log_file", f"{self.data_dir}.log")
        options = ("-o", shlex.join(self.start_options()))
        self._pg_ctl("start", "-l", log, *options, hint=f"; see {log}")

    def stop(self) -> str | None:
        """Returns the force that it took, if any."""
        postmaster = abs(int(self.read("postmaster.pid").partition("\n")[0])) if self.is_running() else None
        force = shutdown.stop(self.data_dir, postmaster, self.unit, self._timeout)
        if self.is_running():
            raise QuorateError(f"process {postmaster} still runs in {self.data_dir}; run with become")
        return force

    def promote(self) -> None:
        self._pg_ctl("promote")

    def reload(self) -> None:
        self._pg_ctl("reload")

    def start_options(self) -> list[str]:
        """Those of its last start, but for the data folder; at first, Debian's configuration if there is one."""
        words = re.findall(r' "(.*?)"(?= "|$)', self.read("postmaster.opts").strip())
        if "-D" in words:
            del words[words.index("-D") : words.index("-D") + 2]
        return words or (["-c", f"config_file={self._debian_config}"] if self._debian_config else [])

    @cached_property
    def unit(self) -> str | None:
        if not units.is_running() or os.geteuid() != 0:
            return None
        if "unit" in self._options:
            return self._options["unit"]
        if self._debian_config:
            guess = "postgresql@{}-{}.service".format(*self.data_dir.split("/")[-2:])
        elif red_hat := re.fullmatch(r"/var/lib/pgsql/(?:([0-9]+)/)?data", self.data_dir):
            guess = f"postgresql-{red_hat[1]}.service" if red_hat[1] else "postgresql.service"
        else:
            return None
        return guess if units.show(guess, "LoadState") == "loaded" else None

    @cached_property
    def _debian_config(self) -> str | None:
        path = self.data_dir.replace("/var/lib/postgresql/", "/etc/postgresql/", 1) + "/postgresql.conf"
        return path if path.startswith("/etc/postgresql/") and os.path.exists(path) else None

    def _pg_ctl(self, *arguments: str, hint: str = "") -> None:
        wait = ("-w", "-t", str(int(self._timeout)))
        try:
            self.run("pg_ctl", *arguments, "-D", self.data_dir, *wait, timeout=self._timeout + 10).check()
        except QuorateError as error:
            raise QuorateError(f"{error}{hint}") from None

    def _program(self, name: str) -> str:
        if "bin_dir" in self._options:
            return os.path.join(self._options["bin_dir"], name)
        version = self.version or "*"
        found = glob.glob(f"/usr/lib/postgresql/{version}/bin/{name}") + glob.glob(f"/usr/pgsql-{version}/bin/{name}")
        if len(found) > 1:
            raise QuorateError("several versions of PostgreSQL are installed; set bin_dir")
        return found[0] if found else name
