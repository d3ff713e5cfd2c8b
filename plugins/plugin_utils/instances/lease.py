"""Takes and gives back the cluster's lease. The hosts tell whether an expired one still holds."""

from __future__ import annotations

import random
import socket
import time
from functools import partial
from pathlib import Path

from ...module_utils.errors import Refusal
from ...module_utils.files import boot_id
from ...module_utils.ledger.holder import describe
from ...module_utils.ledger.records import LeaseState, Token
from ..state.records import Record
from ..state.snapshot import Books
from . import calls
from .cluster import Replies, Run, Turn

# Between two steps of a live run its hosts are idle for a moment, before it renews the lease.
LINGER_SECONDS = 10
LONGEST_LOOK_SECONDS = 60


def take(run: Run, deadline: float | None = None, announced: Token | None = None) -> Turn | None:
    deadline = deadline or time.time() + run.options.lease_wait
    while not run.token:
        lease = run.ledger.lease()
        if lease is None or lease.holder.get("job") in run.job.overtakes:
            _acquire(run, lease)
            continue
        dead = has_ended(lease.holder)
        if lease.expired or dead:
            wait = min(max(deadline - time.time(), 0), LONGEST_LOOK_SECONDS)
            requests = calls.requests(run, run.hosts, wait_idle=wait, linger=0 if dead else LINGER_SECONDS)
            return Turn("hosts", "see whether an earlier run still works", requests, partial(_decide, lease, deadline))
        if time.time() >= deadline:
            raise _held(lease)
        if lease.token != announced:
            announced = lease.token
            run.say(f"Waiting for the cluster's lease, held by {describe(lease.holder)}")
        time.sleep(random.uniform(0.2, 0.6))
    return None


def take_if_free(run: Run) -> None:
    """Only to write the history of a run that ends in the user's tasks. What it knew is out of date by then."""
    _acquire(run, None)
    if run.token:
        run.books = Books(run.ledger)


def give_back(run: Run) -> None:
    try:
        run.save()
        if run.token and run.token_is_recorded:
            run.ledger.retire(run.token, [run.token])
    finally:
        abandon(run)


def abandon(run: Run) -> None:
    """Without writing what is still unwritten."""
    token, run.token = run.token, None
    if token:
        run.ledger.release(token)


def as_holder(run: Run) -> Record:
    return {**run.holder, "boot": _this_boot()}


def _decide(lease: LeaseState, deadline: float, run: Run, replies: Replies) -> None:
    busy = sorted(name for name, reply in replies.items() if reply.get("busy"))
    if busy and time.time() >= deadline:
        raise _held(lease, f", whose step still runs on {busy[0]}")
    if busy:
        run.say(f"Waiting for the cluster's lease, held by {describe(lease.holder)}, whose step runs on {busy[0]}")
    else:
        _acquire(run, lease, if_expired=not has_ended(lease.holder))
    run.then(partial(take, deadline=deadline, announced=lease.token))


def _acquire(run: Run, replacing: LeaseState | None, if_expired: bool = False) -> None:
    run.token = run.ledger.acquire(as_holder(run), replacing.token if replacing else None, if_expired=if_expired)
    run.token_is_recorded = True
    if run.token and replacing:
        run.progress.note(f"This run took the lease over from {describe(replacing.holder)}.")


def _held(lease: LeaseState, detail: str = "") -> Refusal:
    return Refusal(
        f"The cluster's lease is held by {describe(lease.holder)}{detail}; run again later, or raise quorate_lease_wait"
    )


def has_ended(holder: Record) -> bool:
    """Known at once of a run on this controller. A wrong yes is safe too, as hosts refuse the older token."""
    if holder.get("controller") != socket.gethostname() or not holder.get("boot") or holder["boot"] != _this_boot():
        return False
    try:
        return Path(f"/proc/{holder['pid']}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def _this_boot() -> str | None:
    try:
        return boot_id()
    except OSError:  # a controller that is not Linux
        return None
