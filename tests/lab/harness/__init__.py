"""Real hosts in namespaces. README.md, one folder up, shows how to use them."""

from .guests import Guest, write_counter_image
from .lab import TOOLS, Lab
from .linux import LinuxGuest, write_linux_image
from .waiting import wait_until

__all__ = ["TOOLS", "Guest", "Lab", "LinuxGuest", "wait_until", "write_counter_image", "write_linux_image"]
