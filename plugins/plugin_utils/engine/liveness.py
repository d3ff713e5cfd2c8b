"""Whether a process on this machine still runs."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal


def state_of(pid: int) -> Literal["running", "stopped", "ended"]:
    """Without /proc, a stopped process and a zombie count as running."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return "ended"
    except PermissionError:
        pass
    with suppress(OSError, IndexError):
        letter = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0]
        return "ended" if letter in b"ZX" else "stopped" if letter == b"T" else "running"
    return "running"
