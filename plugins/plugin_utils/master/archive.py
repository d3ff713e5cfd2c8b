"""Packs the guard for one host: its code and its settings, as a zip file that Python runs."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ...module_utils.voter.protocol import Settings
from .settings import Voter

_SOURCES = Path(__file__).resolve().parents[2] / "module_utils"
_PATTERNS = ("errors.py", "files.py", "values.py", "voter/*.py", "services/**/*.py")
_MAIN = """import json
import sys

from quorate.voter.guard_program import main

sys.exit(main(json.loads({settings!r}), sys.argv[1:]))
"""


def guard_settings(settings: Settings, voters: Mapping[str, Voter]) -> Settings:
    own = voters[settings["host"]]
    peers = {host: voter.vote_command(settings["name"], own) for host, voter in voters.items() if voter is not own}
    # Voters on one machine would overwrite each other's units.
    shared = own.ssh_port is None and sum(voter.ssh_port is None for voter in voters.values()) > 1
    return {**settings, "peers": peers, "guard": "manual" if shared else settings["guard"]}


def pack(settings: Settings) -> bytes:
    """The same input gives the same bytes, so that a digest tells whether a host is up to date."""
    return _packed(json.dumps(settings, sort_keys=True))


@lru_cache(maxsize=16)  # heal reads the masters several times
def _packed(settings: str) -> bytes:
    files = {"__main__.py": _MAIN.format(settings=settings).encode()}
    files["quorate/__init__.py"] = b""
    for path in sorted(path for pattern in _PATTERNS for path in _SOURCES.glob(pattern)):
        files[f"quorate/{path.relative_to(_SOURCES)}"] = path.read_bytes()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, source in files.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return content.getvalue()
