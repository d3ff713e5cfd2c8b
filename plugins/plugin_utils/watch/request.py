"""From quorate_watch, and from how this run was started, to what one controller is asked."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError, Refusal
from ...module_utils.watch import launch
from ...module_utils.watch.agent import Request
from ...module_utils.watch.program import read_interval, read_words
from ..compat import invocation
from ..config import table
from ..config.variable import timeout
from ..config.variables import Variables
from .identity import WITH_SECRETS

KEYS = (
    *("state", "check", "name", "interval", "run_timeout", "force"),
    *("user", "folder", "inventory", "ansible_playbook", "arguments", "environment"),
)

_NAME = re.compile(r"[A-Za-z0-9_.-]{1,40}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_INHERITED = re.compile(
    r"(ANSIBLE|QUORATE)_\w+|HOME|PATH|PYTHONPATH|VIRTUAL_ENV|LANG|LC_ALL|LC_CTYPE|XDG_(STATE|CONFIG)_HOME|SSL_CERT_\w+"
)
_NOT_INHERITED = ("ANSIBLE_FORCE_COLOR", "ANSIBLE_VERBOSITY", launch.RESULT_FILE)
_GONE_AFTER_THIS_RUN = re.compile(r"^(@|--[\w-]*(file|key|id)=(.*@)?)(-$|/dev/(?!shm/)|/proc/)")


def read_request(watcher: Variables, cluster: Variables, identity: Mapping[str, str], is_local: bool) -> Request:
    """This machine's service takes the environment and the user of this run. Another's takes only its paths."""
    path = table.WATCH.path(watcher)
    given = values.keys(table.WATCH.read(watcher), path, KEYS)
    present = values.choice(given.get("state", "present"), f"{path}.state", ("present", "absent")) == "present"
    force = values.flag(given.get("force", False), f"{path}.force")
    folder = _whole_path(given.get("folder", os.getcwd()), f"{path}.folder")
    program = invocation.program() if is_local else "ansible-playbook"
    settings: launch.Settings = {
        "version": launch.VERSION,
        "folder": folder,
        "command": [values.text(given.get("ansible_playbook", program), f"{path}.ansible_playbook")],
        "inventory": _inventory(given, path, cluster, folder),
        "extra_vars": list(filter(None, (_for_heal(entry, folder) for entry in invocation.extra_vars()))),
        "environment": {**(_inherited() if is_local else {}), **_environment(given, f"{path}.environment")},
        "check": values.flag(given.get("check", False), f"{path}.check"),
        "interval": read_interval(given.get("interval", launch.INTERVAL), f"{path}.interval"),
        "timeout": timeout(given.get("run_timeout", launch.TIMEOUT), f"{path}.run_timeout"),
    }
    if present:
        settings["command"] += _arguments(given, f"{path}.arguments", folder)
        _refuse_pipes(settings)
    may_differ = (*(() if is_local else ("collection",)), *(WITH_SECRETS if force else ()))
    return {
        "name": _name(given, f"{path}.name", cluster),
        "present": present,
        "force": force,
        "user": values.name(given["user"], f"{path}.user") if "user" in given else os.geteuid() if is_local else None,
        "settings": settings,
        "identity": {subject: value for subject, value in identity.items() if subject not in may_differ},
    }


def _name(given: Mapping[str, Any], path: str, cluster: Variables) -> str:
    name = values.text(given.get("name", table.CLUSTER.read(cluster)), path)
    if not _NAME.fullmatch(name):
        raise InputError(path, f"{values.shown(name)} cannot name a service; give up to 40 letters, digits and dashes")
    return name


def _whole_path(value: Any, path: str) -> str:
    if not os.path.isabs(text := values.text(value, path)):
        raise InputError(path, f"{values.shown(text)} is relative; write a whole path")
    return os.path.normpath(text)


def _inventory(given: Mapping[str, Any], path: str, cluster: Variables, folder: str) -> list[str]:
    if "inventory" in given:
        named = values.entries(given["inventory"], f"{path}.inventory")
        return [os.path.normpath(os.path.join(folder, values.text(one, f"{path}.inventory"))) for one in named]
    return [_moved(source, folder) for source in cluster.as_written("ansible_inventory_sources") or ()]


def _moved(word: str, folder: str) -> str:
    """A path under this run's folder is looked for at the same place under the service's."""
    here, there = (os.path.join(one, "") for one in (os.getcwd(), folder))
    return re.sub(rf"(^|[=@]){re.escape(here)}", lambda found: found[1] + there, word, count=1)


def _for_heal(entry: Any, folder: str) -> Any:
    if isinstance(entry, str):
        return _moved(entry, folder)
    return {name: value for name, value in entry.items() if name != table.WATCH.name}


def _inherited() -> dict[str, str]:
    return {name: its for name, its in os.environ.items() if _INHERITED.fullmatch(name) and name not in _NOT_INHERITED}


def _environment(given: Mapping[str, Any], path: str) -> dict[str, str]:
    """An error shows no value, which may be a secret."""
    if not isinstance(entries := given.get("environment", {}), Mapping):
        raise InputError(path, "is not a mapping; write NAME: value pairs")
    for name, value in entries.items():
        if not _VARIABLE.fullmatch(str(name)):
            raise InputError(path, f"{values.shown(name)} cannot name a variable; use letters, digits and underscores")
        if not isinstance(value, (str, int, float)) or "\0" in str(value):
            raise InputError(f"{path}.{name}", "is not text; put it in quotes")
    return {name: str(value) for name, value in entries.items()}


def _arguments(given: Mapping[str, Any], path: str, folder: str) -> list[str]:
    if "arguments" in given:
        return read_words(given["arguments"], path)
    if typed := invocation.prompts():
        raise Refusal(
            f"nobody will answer {typed[0]} at night; give the password in a file or in the vault, "
            f"or the service's own options in {path}"
        )
    return [_moved(option, folder) for option in invocation.options()]


def _refuse_pipes(settings: launch.Settings) -> None:
    words = [*settings["command"], *(entry for entry in settings["extra_vars"] if isinstance(entry, str))]
    for word in filter(_GONE_AFTER_THIS_RUN.search, words):
        raise Refusal(f"{word} can be read only by this run, and the service needs it too; name a file")
