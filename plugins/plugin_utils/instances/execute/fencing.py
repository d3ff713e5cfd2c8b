"""Switches hosts off and on through their fences."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial

from ....module_utils.errors import Refusal
from ....module_utils.fence import MANUAL
from ..cluster import Replies, Run, Turn
from ..observe import host_records

_Outcome = Callable[[Run, str, str | None], None]  # takes in a host's error, or its success


def has_switch(run: Run, host: str) -> bool:
    fence = run.hosts[host].fence
    return fence is not None and fence["agent"] != MANUAL


def fence(hosts: Collection[str], run: Run) -> Turn | None:
    """Only a confirmed fence makes a host down. A fence that fails leaves its host unknown, and fails the job."""
    switched = []
    for host in sorted(hosts):
        if host in run.options.confirm_fenced:
            _is_off(run, host)
            run.progress.note(f"{host} counts as fenced on your word, quorate_confirm_fenced.")
        elif not has_switch(run, host):
            run.progress.problems.append(
                f"{host} is not fenced: its fence is manual. Switch it off, make sure that it stays off,"
                f" and run again with quorate_confirm_fenced={host}"
            )
        else:
            switched.append(host)
    return _turn(run, switched, "validate", _would_be_fenced) if run.check else _turn(run, switched, "off", _fenced)


def require_switches(hosts: Collection[str], run: Run) -> Turn | None:
    """Refuses the job unless the agents of these hosts are there, and switch power."""
    return _turn(run, hosts, "validate", _require_switch)


def switch_on(hosts: Collection[str], run: Run) -> Turn | None:
    for host in hosts:
        if host_records.record_of(run, host)["state"] == "down":
            host_records.set_state(run, host, "maintenance")
    return _turn(run, hosts, "on", _switched_on)


def _turn(run: Run, hosts: Collection[str], state: str, outcome: _Outcome) -> Turn | None:
    errands = {host: {"state": state, "via": (run.hosts[host].fence or {}).get("via") or "localhost"} for host in hosts}
    title = "check the agent" if state == "validate" else f"switch {state}"
    return Turn("power", title, errands, partial(_absorb, outcome)) if errands else None


def _absorb(outcome: _Outcome, run: Run, replies: Replies) -> None:
    for host, reply in replies.items():
        outcome(run, host, reply.get("error") or reply.get("silent"))


def _require_switch(run: Run, host: str, error: str | None) -> None:
    if error:
        raise Refusal(f"{host} cannot be switched on: {error}. Mend the fence, or switch it on by hand, and run again")


def _would_be_fenced(run: Run, host: str, error: str | None) -> None:
    if error:
        _fenced(run, host, error)
    else:
        _is_off(run, host)
        run.progress.note(f"{host} would be fenced; this check assumes that the fence would succeed.")


def _fenced(run: Run, host: str, error: str | None) -> None:
    if error:
        run.progress.problems.append(
            f"The fence of {host} failed, so it may still run its instances, and none is restarted: {error}."
            f" Mend the fence, or switch the host off by hand and run again with quorate_confirm_fenced={host}"
        )
    else:
        _is_off(run, host)
        run.progress.changed = True
        run.progress.note(f"{host} is fenced: its power is off.")


def _switched_on(run: Run, host: str, error: str | None) -> None:
    if error:
        run.progress.problems.append(f"{host} could not be switched on: {error}. Switch it on by hand, and run again")
    else:
        run.progress.changed = True
        run.progress.note(f"{host} is switched on.")


def _is_off(run: Run, host: str) -> None:
    run.fenced.add(host)
    run.sightings.pop(host, None)
    host_records.set_state(run, host, "down")
