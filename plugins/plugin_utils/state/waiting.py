"""Holding the lease for a short write, by a task that sees no hosts."""

from __future__ import annotations

import getpass
import os
import random
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...module_utils import values
from ...module_utils.errors import Refusal
from ...module_utils.ledger.holder import describe
from ...module_utils.ledger.ledger import LeaseLost, Ledger
from ...module_utils.ledger.records import LeaseState, Token
from ..config.identity import awx_job, inventory_name
from ..config.variables import Variables
from ..status.reporting.recorder import now

DEFAULT_WAIT_SECONDS = 600


def lease_wait(variables: Variables) -> float:
    return values.number(variables.get("quorate_lease_wait", DEFAULT_WAIT_SECONDS), "quorate_lease_wait")


def holder_of(variables: Variables, job: str) -> dict[str, Any]:
    """What others are told about this run while it holds the lease."""
    holder = {
        "job": job,
        "inventory": inventory_name(variables),
        "user": variables.get("awx_user_name") or _user(),
        "controller": socket.gethostname(),
        "pid": os.getppid(),  # a task runs in a child of ansible-playbook
        "started": now(),
    }
    number = awx_job(variables)
    return holder | ({"awx_job": number} if number else {})


@contextmanager
def brief_lease(ledger: Ledger, holder: dict[str, Any], wait: float, say: Callable[[str], None]) -> Iterator[Token]:
    token = _wait_for_lease(ledger, holder, wait, say)
    try:
        yield token
    finally:
        with suppress(LeaseLost):
            ledger.retire(token, [token])  # it reached no host
        ledger.release(token)


def _wait_for_lease(ledger: Ledger, holder: dict[str, Any], wait: float, say: Callable[[str], None]) -> Token:
    patience = Patience(wait, say)
    while True:
        lease = ledger.lease()
        # Only the hosts could tell whether an open step still runs, and so keeps an expired lease alive.
        if lease and (not lease.expired or ledger.read("steps").tables["steps"]):
            patience.wait_for(lease)
        elif token := ledger.acquire(holder, lease.token if lease else None, if_expired=True):
            return token


class Patience:
    """Waits for a lease a moment at a time, names each new holder, and gives up after `seconds`."""

    def __init__(self, seconds: float, say: Callable[[str], None]) -> None:
        self._deadline = time.monotonic() + seconds
        self._say = say
        self._announced: Token | None = None

    def wait_for(self, lease: LeaseState) -> None:
        if time.monotonic() >= self._deadline:
            mend = "if that run is dead, run it again to settle its steps" if lease.expired else "run again later"
            raise Refusal(
                f"The cluster's lease is held by {describe(lease.holder)}; raise quorate_lease_wait, or {mend}"
            )
        if lease.token != self._announced:
            self._announced = lease.token
            self._say(f"Waiting for the cluster's lease, held by {describe(lease.holder)}")
        time.sleep(random.uniform(0.2, 0.8))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # containers often run under a number that has no name
        return str(os.getuid())
