"""Installing the guard, and telling the user what it cannot do by itself."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils.voter.protocol import Reply
from .request import Steps
from .run import Run, listed


def outdated_guards(run: Run, hosts: Collection[str]) -> list[str]:
    return sorted(host for host in hosts if run.statuses[host].guard != run.request.member(host).guard)


def install_guards(run: Run, hosts: Collection[str]) -> Steps[None]:
    outdated = outdated_guards(run, hosts)
    replies = yield from run.ask("Installing the guard", {host: {"op": "install_guard"} for host in outdated})
    installed = {}
    for host in outdated:
        if cause := run.why_not(host, replies):
            run.faults.append(f"The guard was not installed on {host}: {cause}; fix that, and run master_init")
            continue
        run.changed = True
        if not run.request.member(host).witness:
            installed[host] = replies[host]
    if installed:
        run.actions.append(f"Installed the guard on {listed(installed)}.")
    run.notes += _notes(installed)


def _notes(installed: dict[str, Reply]) -> list[str]:
    notes = []
    if manual := [host for host, reply in installed.items() if not reply["automatic"]]:
        paths = {installed[host]["path"] for host in manual}
        path = paths.pop() if len(paths) == 1 else f"its guard, on {manual[0]} {installed[manual[0]]['path']}"
        notes.append(f"No systemd unit calls the guard on {listed(manual)}. At boot, start the service only by {path}")
    if loose := [host for host, reply in installed.items() if reply["automatic"] and not reply["unit"]]:
        notes.append(f"On {listed(loose)} the guard starts the service at boot; see that nothing else does")
    for host, reply in installed.items():
        for peer, fault in sorted(reply["unheard"].items())[:1]:
            notes.append(
                f"The guard on {host} cannot ask {listed(sorted(reply['unheard']))} ({peer}: {fault}). Without a "
                "majority it keeps the service down after a boot; allow SSH between voters, or set quorate_voter.ask"
            )
    return notes
