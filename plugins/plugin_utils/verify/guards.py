"""Each voter's guard can run, and ask its peers. A witness never serves, so its guard is never run."""

from __future__ import annotations

from ..engine.job import Job
from ..master.reader import Master
from ..words import counted, listed
from .trials import Task, Trials


def verify(trials: Trials, master: Master) -> Job[None]:
    report, name = trials.report, master.request.name
    tasks = {host: Task(host, "guard", {"voter": its}) for host, its in master.settings.items()}
    outcomes = yield from trials.ask("Trying the guards", tasks)
    guards = {host: outcome for host, outcome in outcomes.items() if not master.settings[host]["witness"]}
    for host, outcome in guards.items():
        if "fault" in outcome:
            report.add("guard_broken", host, f"The guard of {name} on {host} would not run: {outcome['fault']}")
        if unheard := outcome.get("unheard"):
            cause = f"{min(unheard)}: {unheard[min(unheard)]}"
            report.add("guard_unheard", host, f"The guard of {name} on {host} cannot ask {listed(unheard)} ({cause})")
    if guards and not any("fault" in outcome or outcome["unheard"] for outcome in guards.values()):
        report.proved.append(f"Master {name}: each guard runs, and hears all peers ({counted(len(guards), 'voter')}).")
