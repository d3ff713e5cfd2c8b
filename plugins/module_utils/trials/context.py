"""libvirt and its storage, for a trial."""

from __future__ import annotations

import os

from ..host.request import Request
from ..providers.libvirt.context import HostContext
from .protocol import Trial


def context_of(trial: Trial) -> HostContext:
    if not os.geteuid():
        os.setgroups([])  # or root's groups would open doors that are shut to QEMU's user
    request = Request(trial["host"], trial["state_dir"], "libvirt", trial["settings"], timeout=trial["seconds"])
    return HostContext(request)
