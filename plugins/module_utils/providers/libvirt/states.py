"""Why a guest does not run, from libvirt's state and reason."""

from __future__ import annotations

from contextlib import suppress

from ...host.protocol import Condition
from .connection import Domain, libvirt

# Each as the end of the name of libvirt's constant. An older binding lacks some.
_SHUTOFF = ("SHUTDOWN", "DESTROYED", "CRASHED", "MIGRATED", "SAVED", "FAILED", "FROM_SNAPSHOT", "DAEMON")
_PAUSED_FOR_A_JOB = ("MIGRATION", "SAVE", "DUMP", "SNAPSHOT", "POSTCOPY")
_PAUSED_IN_PASSING = ("STARTING_UP", "SHUTTING_DOWN")
_PAUSED = ("USER", "IOERROR", "WATCHDOG", "CRASHED", "FROM_SNAPSHOT", "POSTCOPY_FAILED", "API_ERROR")


def condition(domain: Domain) -> Condition | None:
    """None while it runs, or is paused only until libvirt's job has ended."""
    state, number = domain.state()
    if state == libvirt.VIR_DOMAIN_SHUTOFF:
        return {"state": "stopped", "reason": _name("SHUTOFF", _SHUTOFF, number).lower()}
    if state == libvirt.VIR_DOMAIN_CRASHED:
        return {"state": "panicked", "reason": "panicked"}
    if state == libvirt.VIR_DOMAIN_PMSUSPENDED:
        return {"state": "suspended", "reason": "pmsuspended"}
    return _of_paused(domain, number) if state == libvirt.VIR_DOMAIN_PAUSED else None


def _name(state: str, reasons: tuple[str, ...], number: int) -> str:
    return next((one for one in reasons if getattr(libvirt, f"VIR_DOMAIN_{state}_{one}", None) == number), "UNKNOWN")


def _of_paused(domain: Domain, number: int) -> Condition | None:
    reason = _name("PAUSED", (*_PAUSED, *_PAUSED_FOR_A_JOB, *_PAUSED_IN_PASSING), number)
    if reason in _PAUSED_IN_PASSING or (reason in _PAUSED_FOR_A_JOB and _has_job(domain)):
        return None
    if reason == "CRASHED":
        return {"state": "panicked", "reason": "panicked"}
    if reason == "IOERROR":
        return {"state": "paused", "reason": "ioerror", "detail": _disk_errors(domain)}
    return {"state": "paused", "reason": reason.lower()}


def _has_job(domain: Domain) -> bool:
    with suppress(libvirt.libvirtError):  # some jobs let nobody ask
        return domain.jobInfo()[0] != libvirt.VIR_DOMAIN_JOB_NONE
    return True


def _disk_errors(domain: Domain) -> str:
    with suppress(libvirt.libvirtError):
        return ", ".join(
            f"no space for its disk {disk}"
            if error == libvirt.VIR_DOMAIN_DISK_ERROR_NO_SPACE
            else f"its disk {disk} fails"
            for disk, error in sorted(domain.diskErrors().items())
        )
    return ""
