"""Where a job and its hosts' tasks leave errands and replies for each other."""

from __future__ import annotations

WORKSPACE = "job"


def errand_key(host: str) -> str:
    return f"errand {host}"


def reply_key(host: str) -> str:
    return f"reply {host}"
