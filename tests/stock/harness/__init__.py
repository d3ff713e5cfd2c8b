"""Stock Debian hosts under User-Mode Linux. README.md, one folder up, shows how to use them."""

from .boot import running_lab
from .lab import Lab

__all__ = ["Lab", "running_lab"]
