"""Runs the trials of one call, each in a process of its own and with its deadline."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from ..deadline import Overdue, allow, within
from ..errors import QuorateError
from ..providers.libvirt.connection import plain_errors
from . import boot, guard, guests, migration, pools, sbd
from .protocol import Name, Outcome, Trial

TRIALS: dict[Name, Callable[[Trial], Outcome]] = {
    "listen": migration.listen,
    "connect": migration.connect,
    "stop_listening": migration.stop_listening,
    "write_sample": pools.write_sample,
    "read_samples": pools.read_samples,
    "remove_sample": pools.remove_sample,
    "sweep": pools.sweep,
    "boot": boot.boot,
    "list_guests": guests.list_guests,
    "guard": guard.guard,
    "sbd": sbd.daemon,
}


def handle(trials: Sequence[Trial]) -> list[Outcome]:
    return [_outcome(trial) for trial in trials]


def _outcome(trial: Trial) -> Outcome:
    try:
        return within(trial["seconds"], partial(_run, trial))
    except Overdue as error:
        if group := error.progress:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        return {"fault": str(error)}
    except (QuorateError, OSError) as error:
        return {"fault": str(error)}


def _run(trial: Trial) -> Outcome:
    """In a process group of its own, so that the ssh which libvirt starts for it ends with it."""
    os.setsid()
    allow(trial["seconds"], progress=os.getpid())
    with plain_errors():
        return TRIALS[trial["name"]](trial)
