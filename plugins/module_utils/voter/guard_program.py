"""The guard as a program on the host: `guard` starts the service if it may run, and `guard check` only judges."""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor

from ..errors import QuorateError
from ..files import LockTimeout, write_json
from ..services import shell
from .assembly import assemble
from .guard import Undecided, admit
from .protocol import Settings
from .record import Record
from .store import parse

ALLOWED, REFUSED, UNDECIDED = 0, 1, 75
ASK_SECONDS = 15
_LOCK_TRIES = 20


def main(settings: Settings, arguments: list[str]) -> int:
    if len(arguments) == 2 and arguments[0] == "trial":  # for master_init, which reads the file
        write_json(arguments[1], ask_peers(settings)[1])
        return ALLOWED
    if arguments not in ([], ["start"], ["check"]):
        _complain("usage: guard [start|check]")
        return 2
    for _attempt in range(_LOCK_TRIES):
        try:
            reason = admit(assemble(settings), lambda: _ask_and_tell(settings), start=arguments != ["check"])
        except LockTimeout:  # its holder may be starting the service, and so be waiting for this very check
            continue
        except (QuorateError, OSError) as error:
            _complain(error)
            return UNDECIDED if isinstance(error, Undecided) else REFUSED
        sys.stdout.write(f"{reason}\n")
        return ALLOWED
    _complain("a job is acting on this host")
    return UNDECIDED


def ask_peers(settings: Settings, seconds: float = ASK_SECONDS) -> tuple[dict[str, Record], dict[str, str]]:
    """The peers' records, and why each other peer gave none."""
    records, faults = {}, {}

    def ask(peer: str) -> None:
        try:
            printed = shell.run(settings["peers"][peer], seconds).check()
            records[peer] = parse(printed, settings["cluster"])
        except QuorateError as error:
            faults[peer] = str(error)

    with ThreadPoolExecutor(len(settings["peers"]) or 1) as pool:
        list(pool.map(ask, settings["peers"]))
    return records, faults


def _ask_and_tell(settings: Settings) -> dict[str, Record]:
    records, faults = ask_peers(settings)
    for peer, fault in sorted(faults.items()):
        _complain(f"no vote from {peer}: {fault}")
    return records


def _complain(problem: object) -> None:
    sys.stderr.write(f"{problem}\n")
