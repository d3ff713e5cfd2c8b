"""Tries a voter's guard as it is installed, which may be by an earlier release and for an earlier inventory."""

from __future__ import annotations

import ast
import glob
import json
import os
import shlex
import zipfile
from pathlib import Path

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
    outcome: Outcome = {}
    unheard = None
    if settings["guard"] == "systemd" and units.is_running():
        _check_units(settings["name"], voter.service.unit(), path)
        unheard = _run_as_unit(settings["name"], path, trial["seconds"])
    else:
        outcome["note"] = "Where no systemd unit calls the guard, it is not proved that the service starts only by it."
        _run_by_hand(path, trial["seconds"])
    installed = _installed_settings(path)
    if unheard is None:  # the commands have sessions of their own, so they must end before this trial
        unheard = ask_peers(installed, min(ASK_SECONDS, trial["seconds"] / 2))[1]
    unknown = set(record.voters) - {installed["host"], *installed["peers"]}
    outcome["unheard"] = {**unheard, **dict.fromkeys(unknown, "it was installed before that host was a voter")}
    return outcome


def _run_by_hand(path: str, seconds: float) -> None:
    done = shell.run([path, "--help"], seconds, path)
    if "usage: guard" not in done.errors:
        done.check()
        raise QuorateError(f"{path} is not a guard")


def _run_as_unit(name: str, path: str, seconds: float) -> dict[str, str] | None:
    """The peers that it cannot ask. None from a guard of an earlier release, which only prints its usage."""
    command, result = installation.installed_command(name), Path(path).with_name("unheard.json")
    if path not in command:
        raise QuorateError(f"{installation.guard_unit(name)} starts another program than {path}")
    try:
        result.unlink(missing_ok=True)
        installation.run_through_systemd(
            [*command, "trial", str(result)], max(1, seconds - 2), f"SuccessExitStatus={_USAGE}"
        )
        return json.loads(result.read_bytes()) if result.exists() else None
    except QuorateError as error:
        raise QuorateError(f"systemd cannot run {shlex.join(command)}: {error}") from None
    finally:
        result.unlink(missing_ok=True)


def _installed_settings(path: str) -> Settings:
    """Its main program holds them as a text of JSON."""
    with zipfile.ZipFile(path) as archive:
        nodes = ast.walk(ast.parse(archive.read("__main__.py")))
    return json.loads(
        next(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    )


def _check_units(name: str, service_unit: str | None, path: str) -> None:
    own = installation.guard_unit(name)
    if not glob.glob(f"{units.FOLDER}/*.wants/{own}"):
        raise QuorateError(f"{own} is not enabled")
    if service_unit and path not in units.show(service_unit, "ExecConditionEx"):
        raise QuorateError(f"{service_unit} starts without asking it")
