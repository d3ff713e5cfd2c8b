"""systemd, as far as the services and the guard need it."""

from __future__ import annotations

import os
import re
from typing import Any

from .. import values
from ..errors import InputError
from . import shell

FOLDER = "/etc/systemd/system"

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9:_.@\\-]*")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"})
_OTHER_KINDS = (".socket", ".target", ".timer", ".mount", ".automount", ".path", ".slice", ".scope")


def read_name(value: Any, path: str) -> str:
    name = values.text(value, path)
    if not _NAME.fullmatch(name) or name.endswith(_OTHER_KINDS):
        raise InputError(path, f"{values.shown(name)} is not a service unit; write a name such as scheduler.service")
    return name if name.endswith(".service") else f"{name}.service"


def command_line(words: list[str]) -> str:
    """For ExecStart and its likes. systemd expands variables in the arguments, and not in the program's path."""
    program, *arguments = words
    return " ".join(map(_quoted, [program, *(word.replace("$", "$$") for word in arguments)]))


def _quoted(word: str) -> str:
    return '"' + word.translate(_ESCAPES) + '"'


def is_running() -> bool:
    """The test of sd_booted(3)."""
    return os.path.isdir("/run/systemd/system")


def systemctl(*arguments: str, timeout: float = 60) -> shell.Done:
    return shell.run(["systemctl", *arguments], timeout, f"systemctl {' '.join(arguments)}")


def show(unit: str, key: str) -> str:
    return systemctl("show", f"--property={key}", "--value", unit).check().strip()
