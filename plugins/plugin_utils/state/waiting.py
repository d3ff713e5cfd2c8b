"""The wait for the cluster's lease."""

from __future__ import annotations

import getpass
import os
import random
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ...module_utils.errors import Refusal
from ...module_utils.files import boot_id
from ...module_utils.ledger.holder import Holder, describe
from ...module_utils.ledger.ledger import LeaseLost, Ledger
from ...module_utils.ledger.records import LeaseState
from ...module_utils.tokens import Token
from ..clock import now
from ..config.identity import awx_job
from ..config.variables import Variables
from ..engine.liveness import state_of


def holder_of(variables: Variables, job: str, inventory: str, pid: int) -> Holder:
    """What others are told about this run while it holds the lease. `pid` is that of ansible-playbook."""
    holder: Holder = {
        "job": job,
        "inventory": inventory,
        "user": variables.get("awx_user_name") or _user(),
        "controller": socket.gethostname(),
        "boot": _this_boot(),
        "pid": pid,
        "started": now(),
    }
    number = awx_job(variables)
    return {**holder, "awx_job": number} if number else holder


def has_ended(holder: Holder) -> bool:
    """Known at once of a run on this controller. A wrong yes is safe too, as hosts refuse the older token."""
    is_here = holder.get("controller") == socket.gethostname() and holder.get("boot") == (_this_boot() or "")
    return is_here and state_of(holder["pid"]) == "ended"


class LeaseWaiter:
    """Waits for a lease a moment at a time, names each new holder, and gives up after `seconds`."""

    def __init__(self, seconds: float, say: Callable[[str], None]) -> None:
        self._deadline = time.monotonic() + seconds
        self._say = say
        self._announced: tuple[Token, str | None] | None = None

    @property
    def seconds_left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def wait_for(self, lease: LeaseState, busy_host: str | None = None) -> None:
        """`busy_host` still runs a step of the holder's, which keeps an expired lease alive."""
        holder = describe(lease.holder) + (f", whose step still runs on {busy_host}" if busy_host else "")
        if not self.seconds_left:
            may_be_dead = lease.expired and not busy_host
            fix = "if that run is dead, run it again to settle its steps" if may_be_dead else "run again later"
            raise Refusal(f"The cluster's lease is held by {holder}; raise quorate_lease_wait, or {fix}")
        if (lease.token, busy_host) != self._announced:
            self._announced = lease.token, busy_host
            self._say(f"Waiting for the cluster's lease, held by {holder}")
        time.sleep(random.uniform(0.2, 0.6))


@contextmanager
def brief_lease(ledger: Ledger, holder: Holder, wait: float, say: Callable[[str], None]) -> Iterator[Token]:
    """For a short write, by a task that sees no hosts."""
    waiter, token = LeaseWaiter(wait, say), None
    while token is None:
        lease = ledger.lease()
        # Only the hosts could tell whether an open step still runs.
        if lease and (not lease.expired or ledger.read("steps", tolerant=True).tables["steps"]):
            waiter.wait_for(lease)
        else:
            token = ledger.acquire(holder, lease.token if lease else None, if_expired=True)
    try:
        yield token
    finally:
        with suppress(LeaseLost):
            ledger.retire(token, [token])  # it reached no host
        ledger.release(token)


def _this_boot() -> str | None:
    try:
        return boot_id()
    except OSError:  # a controller that is not Linux
        return None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # containers often run under a number that has no name
        return str(os.getuid())
