"""Puts the guard on a host, and under systemd in front of the service."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import sys
import tempfile

from .. import files
from ..errors import QuorateError
from ..services import shell, units

_TRIAL_SECONDS = 120

_GUARD_UNIT = """[Unit]
Description=Start the master {name} here if a majority of the voters agrees
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart={guard} start
RemainAfterExit=yes
KillMode=process
Restart=on-failure
RestartSec=10
RestartPreventExitStatus=1
SuccessExitStatus=1

[Install]
WantedBy=multi-user.target
"""

_DROP_IN = """[Unit]
Wants=network-online.target
After=network-online.target

[Service]
ExecCondition=+{guard} check
"""


def guard_path(folder: str) -> str:
    return os.path.join(folder, "guard")


def guard_unit(name: str) -> str:
    return f"quorate-guard-{name}.service"


def digest(archive: bytes) -> str:
    return hashlib.sha256(archive).hexdigest()


def installed_digest(folder: str) -> str | None:
    try:
        with open(guard_path(folder), "rb") as file:
            return digest(file.read().split(b"\n", 2)[-1])
    except OSError:
        return None


def install_program(folder: str, archive: bytes) -> None:
    """Python runs a zip file whatever precedes it, and the shell reads no further than `exec`."""
    launcher = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -I "$0" "$@"\n'
    files.replace(guard_path(folder), launcher.encode() + archive, 0o700)


def try_through_systemd(folder: str, archive: bytes) -> dict[str, str]:
    """Runs a guard as systemd will at boot, with no login's keys or agent. Returns the peers that it cannot ask."""
    with tempfile.TemporaryDirectory(prefix="trial-", dir=folder) as trial:
        program, result = guard_path(trial), os.path.join(trial, "unheard.json")
        files.replace(program, archive, 0o700)
        try:
            run_through_systemd([*_command(program), "trial", result], _TRIAL_SECONDS)
        except QuorateError as error:
            raise QuorateError(f"systemd cannot run it, so it would keep the service down: {error}") from None
        with open(result, encoding="utf-8") as file:
            return dict(json.load(file))


def run_through_systemd(command: list[str], seconds: float, *properties: str) -> None:
    options = ["--quiet", "--collect", "--description=Try the guard of a master"]
    options += [f"--property={one}" for one in ("Type=oneshot", f"TimeoutStartSec={seconds:.0f}", *properties)]
    shell.run(["systemd-run", *options, *(word.replace("$", "$$") for word in command)], seconds + 1).check()


def installed_command(name: str) -> list[str]:
    """By which its unit starts the guard. That of an earlier release names no interpreter."""
    with open(os.path.join(units.FOLDER, guard_unit(name)), encoding="utf-8") as unit:
        line = "".join(line.partition("=")[2] for line in unit if line.startswith("ExecStart="))
    return [word.replace("%%", "%").replace("$$", "$") for word in shlex.split(line)[:-1]]


def install_units(folder: str, name: str, service_unit: str | None) -> None:
    words = {"guard": units.command_line(_command(guard_path(folder))), "name": name}
    own = guard_unit(name)
    files.replace(os.path.join(units.FOLDER, own), _GUARD_UNIT.format(**words).encode(), 0o644)
    if service_unit:
        drop_in = os.path.join(units.FOLDER, f"{service_unit}.d", f"quorate-{name}.conf")
        os.makedirs(os.path.dirname(drop_in), exist_ok=True)
        files.replace(drop_in, _DROP_IN.format(**words).encode(), 0o644)
    units.systemctl("daemon-reload").check()
    units.systemctl("enable", own).check()


def _command(program: str) -> list[str]:
    """SELinux lets systemd execute no file under /var/lib, and nor does noexec."""
    return [sys.executable, "-I", program]
