"""The time, as records give it."""

from __future__ import annotations

import time
from datetime import datetime, timezone


def now() -> str:
    return written(time.time())


def written(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
