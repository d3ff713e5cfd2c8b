"""The jobs by name. Each is a module with a function `run`, which takes a Context and is a Job."""

from __future__ import annotations

from importlib import import_module

from ..module_utils import values
from .engine.job import Context, Job
from .engine.result import Result

_ON_INSTANCES = (
    *("adopt", "drain", "evacuate", "export", "forget", "migrate", "place", "rebalance", "reboot", "restore"),
    *("rolling", "start", "status", "stop"),
)
_ON_MASTERS = ("master_init", "master_rejoin", "master_switchover")

JOBS = {
    **{name: f".instances.jobs.{name}" for name in _ON_INSTANCES},
    **dict.fromkeys(_ON_MASTERS, ".master.job"),
    "master_check": ".status.reporting.master_check",
    "master_failover": ".instances.jobs.failover",
    "coordinates": ".coordinates.measuring.job",
    "ledger_copy": ".ledger_copy",
    "prepare": ".prepare.job",
    "verify": ".verify.job",
    "heal": ".heal.job",
    **dict.fromkeys(("pause", "resume"), ".heal.pause"),
    "watch": ".watch.job",
}


def start(context: Context) -> Job[Result]:
    """Only this job's code is imported, as Ansible compiles a collection anew for each run."""
    return import_module(JOBS[values.choice(context.job, "quorate_job", JOBS)], __package__).run(context)
