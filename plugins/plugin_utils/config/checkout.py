"""What the clones of one git repository have in common."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT_DIGITS = 12

_GIT_SECONDS = 30
_MOST_HOPS = 3
_ON_A_SERVER = re.compile(r"(?:[a-z+]+://)?(?:.*@)?([\w.-]+)(?::[0-9]+(?=/))?[:/]+([\w.~/-]+?)(?:\.git)?/*(?:[?#].*)?")


@dataclass(frozen=True)
class Repository:
    root: str | None  # the first commit, which a shallow clone lacks
    remote: str | None  # such as example.org/ops/infra, however the URL was spelt, and with no login
    folders: tuple[str, ...]  # this clone's folder, and what a clone of its origin is called by default


def checkout_of(path: Path) -> Path | None:
    return next((folder for folder in path.parents if (folder / ".git").exists()), None)


def repository_at(folder: Path, hops: int = _MOST_HOPS) -> Repository:
    """What git cannot tell is left out. An origin on this machine is asked in turn."""
    whole = _git(folder, "rev-parse", "--is-shallow-repository") == "false"
    root = _git(folder, "rev-list", "--max-parents=0", "--first-parent", "HEAD")[:ROOT_DIGITS] if whole else ""
    url = _git(folder, "config", "--get", "remote.origin.url")
    nearby = folder / url.removeprefix("file://")
    if url and hops and os.path.isdir(nearby):
        origin = repository_at(Path(os.path.abspath(str(nearby).removesuffix("/.git"))), hops - 1)
        folders = (name.removesuffix(".git") for name in origin.folders)
        return Repository(root or origin.root, origin.remote, (folder.name, *folders))
    remote = remote_of(url)
    return Repository(root or None, remote, (folder.name, *([remote.rpartition("/")[2]] if remote else [])))


def remote_of(url: str) -> str | None:
    match = None if url.startswith((".", "/", "file:")) else _ON_A_SERVER.fullmatch(url)
    return f"{match[1].lower()}/{re.sub('/+', '/', match[2])}" if match else None


def _git(folder: Path, *arguments: str) -> str:
    # In a git hook these two name the repository whose hook it is.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
