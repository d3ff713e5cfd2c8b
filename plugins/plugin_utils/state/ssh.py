"""A ledger at `host:/path`: a SQLite file on another host, reached as Ansible reaches that host."""

from __future__ import annotations

import inspect
import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils import errors
from ...module_utils.ledger import remote, sqlite, store
from ...module_utils.ledger.store import Change, LedgerError, Store, View
from ..compat.channel import Channel, host_settings
from ..config.variables import Variables
from .location import Location

_ADDRESS = re.compile(r"(?:(\w[\w.-]*)@)?(\[[0-9a-fA-F:.]+\]|\w[\w.-]*):((?:~/|/(?!/)).+)")

ANSWER_SECONDS = sqlite.BUSY_SECONDS + 30

# The store's code travels with each call, in the order of its imports, so the host needs nothing but Python.
_SHIPPED = {"errors": errors, "ledger.store": store, "ledger.sqlite": sqlite, "ledger.remote": remote}
_BOOTSTRAP = """\
import json, os, sys, threading, types
sources, call, seconds = json.loads(sys.stdin.read().splitlines()[-1])
def give_up():
    os.write(2, b"no answer within %g s; look for a disk or a mount that hangs" % seconds)
    os._exit(1)
timer = threading.Timer(seconds, give_up)
timer.daemon = True
timer.start()
for name, source in [("quorate", ""), ("quorate.ledger", "")] + sources:
    module = sys.modules[name] = types.ModuleType(name)
    module.__package__ = name.rpartition(".")[0]
    exec(compile(source, name, "exec"), module.__dict__)
module.serve(*call)
"""


@dataclass(frozen=True)
class SshLocation(Location):
    kind = "ssh"
    user: str | None
    host: str
    path: str

    @classmethod
    def parse(cls, address: str, cluster: str, path: str) -> Location | None:
        match = _ADDRESS.fullmatch(address)
        return cls(cluster, match[1], match[2], match[3]) if match else None

    def open(self, variables: Variables) -> Store:
        return SshStore(self, host_settings(variables, self.host.strip("[]")))

    def __str__(self) -> str:
        return f"{self.user + '@' if self.user else ''}{self.host}:{self.path}"

    def on_controller(self, variables: Variables) -> bool:
        connection = host_settings(variables, self.host).get("ansible_connection", "ssh")
        return connection.rpartition(".")[2] == "local"


class SshStore(Store):
    def __init__(self, location: SshLocation, settings: Variables) -> None:
        self.label = str(location)
        self._path = location.path
        self._channel = Channel(location.host.strip("[]"), location.user, settings)
        interpreter = settings.get("ansible_python_interpreter", "auto")
        self._python = "python3" if interpreter.startswith("auto") else interpreter

    def read(self, tables: Sequence[str] | None, keys: Sequence[tuple[str, str]]) -> View:
        return View(*self._call("read", tables, keys))

    def commit(self, expect: Sequence[tuple[str, str, int]], changes: Sequence[Change]) -> int | None:
        return self._call("commit", expect, changes)

    def verify(self) -> None:
        self._call("verify")

    def close(self) -> None:
        self._channel.close()

    def _call(self, method: str, *arguments: Any) -> Any:
        sources = [(f"quorate.{name}", inspect.getsource(module)) for name, module in _SHIPPED.items()]
        request = json.dumps([sources, [self._path, method, arguments], ANSWER_SECONDS])
        output, complaint = self._channel.run(f"{self._python} -I -S -c {shlex.quote(_BOOTSTRAP)}", request)
        try:
            reply = json.JSONDecoder().raw_decode(output.partition(f"\n{remote.MARKER}")[2])[0]
        except ValueError:
            cause = complaint.strip().splitlines()[-1][:300] if complaint.strip() else "no answer"
            raise LedgerError(
                self.label,
                f"is unreachable ({cause}); bring its host back, "
                "and check that Ansible can log in there and run Python 3.9 or newer",
            ) from None
        if "problem" in reply:
            raise LedgerError(self.label, reply["problem"])
        return reply["result"]
