"""Whether the service libvirt-guests would start guests at boot, whatever their autostart."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..services import shell, units
from .protocol import Outcome, Trial

UNIT = "libvirt-guests.service"
SCRIPTS = (
    "/usr/lib/libvirt/libvirt-guests.sh",
    "/usr/libexec/libvirt-guests.sh",
    "/usr/lib64/libvirt/libvirt-guests.sh",
)
UPSTREAM_SETTINGS, DEBIAN_SETTINGS = "/etc/sysconfig/libvirt-guests", "/etc/default/libvirt-guests"

# The script reads its settings as shell code, so only a shell reads them alike.
_PRINT_ON_BOOT = 'ON_BOOT=$1; if [ -f "$2" ]; then . "$2" >/dev/null; fi; printf %s "$ON_BOOT"'


def boot(trial: Trial) -> Outcome:
    cause = why_it_starts_guests(trial["seconds"])
    return {"fault": cause, "part": "on_boot"} if cause else {}


def why_it_starts_guests(seconds: float) -> str | None:
    script = next(filter(os.path.exists, SCRIPTS), None)
    if not script or _is_switched_off():
        return None
    text = Path(script).read_text("utf-8", "replace")
    settings = UPSTREAM_SETTINGS if "sysconfig" in text else DEBIAN_SETTINGS
    default = re.search(r"(?m)^ON_BOOT=\W?(\w+)", text)  # libvirt's is start, and Debian's is ignore
    command = ["sh", "-c", _PRINT_ON_BOOT, "sh", default[1] if default else "start", settings]
    starts = shell.run(command, seconds, f"reading {settings}").check() == "start"
    return f"ON_BOOT is start, by {settings} or its default" if starts else None


def _is_switched_off() -> bool:
    """A disabled unit still starts if another one wants it."""
    if not shell.find("systemctl"):
        return False
    state = units.systemctl("is-enabled", UNIT).output.strip()
    if not units.is_running():
        return state in ("disabled", "masked")
    if units.show(UNIT, "LoadState") in ("masked", "not-found"):
        return True
    return state == "disabled" and not (units.show(UNIT, "WantedBy") or units.show(UNIT, "RequiredBy"))
