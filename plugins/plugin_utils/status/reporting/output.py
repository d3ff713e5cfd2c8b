"""Writes a report on the controller."""

from __future__ import annotations

import os
import secrets
from contextlib import suppress
from pathlib import Path

from ....module_utils.errors import InputError


def publish(path: str | Path, text: str, variable: str) -> None:
    """Replace the file in one act, as a web server or node_exporter may be reading it."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    draft = target.parent / f".quorate-{secrets.token_hex(8)}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(variable, f"{path} is not a plain file; give a file's path")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8", errors="replace")
        if target.exists():
            draft.chmod(target.stat().st_mode & 0o777)
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(variable, f"{path} cannot be written ({error.strerror}); choose another path") from None
