"""Real hosts in namespaces. README.md, one folder up, shows how to use them."""

from .guests import Guest, write_counter_image
from .lab import TOOLS, Lab
from .waiting import wait_until

__all__ = ["TOOLS", "Guest", "Lab", "wait_until", "write_counter_image"]
