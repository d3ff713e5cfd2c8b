"""Tries a voter's guard as it is installed, which may be by an earlier release and for an earlier inventory."""

from __future__ import annotations

import ast
import glob
import json
import os
import zipfile

from ..errors import QuorateError
from ..services import shell, units
from ..voter import installation
from ..voter.assembly import assemble
from ..voter.guard_program import ASK_SECONDS, ask_peers
from ..voter.protocol import Settings
from .protocol import Outcome, Trial

_USAGE = 2
_AT_BOOT = ("PATH", "LANG")  # no agent, ticket or other variable of a login


def guard(trial: Trial) -> Outcome:
    """That of the `voter`. It is not asked to judge, as it would then write a permit for this boot."""
    settings = trial["voter"]
    if settings["witness"]:
        return {}
    voter = assemble(settings)
    path, record = installation.guard_path(voter.store.folder), voter.store.read()
    if not record or not os.path.exists(path):
        raise QuorateError(f"there is no {path}" if record else "the voter has no record")
    for name in os.environ.keys() - _AT_BOOT:
        del os.environ[name]
    seconds = min(ASK_SECONDS, trial["seconds"] / 2)  # its commands have sessions of their own, so they must end first
    done = shell.run([path, "--help"], seconds, path)
    if done.code != _USAGE or "usage: guard" not in done.errors:
        done.check()
        raise QuorateError(f"{path} is not a guard")
    installed = _installed_settings(path)
    unknown = set(record.voters) - {installed["host"], *installed["peers"]}
    unheard = {
        **ask_peers(installed, seconds)[1],
        **dict.fromkeys(unknown, "it was installed before that host was a voter"),
    }
    if settings["guard"] != "systemd" or not units.is_running():
        note = "Where no systemd unit calls the guard, it is not proved that the service starts only through it."
        return {"unheard": unheard, "note": note}
    if fault := _why_not_called(settings["name"], voter.service.unit(), path):
        return {"unheard": unheard, "fault": fault}
    return {"unheard": unheard}


def _installed_settings(path: str) -> Settings:
    """Its main program holds them as a text of JSON."""
    with zipfile.ZipFile(path) as archive:
        nodes = ast.walk(ast.parse(archive.read("__main__.py")))
    return json.loads(
        next(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    )


def _why_not_called(name: str, service_unit: str | None, path: str) -> str | None:
    own = installation.guard_unit(name)
    if not glob.glob(f"{units.FOLDER}/*.wants/{own}"):
        return f"{own} is not enabled"
    if service_unit and path not in units.show(service_unit, "ExecConditionEx"):
        return f"{service_unit} starts without asking it"
    return None
