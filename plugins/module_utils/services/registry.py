"""The services that a master can run, by the name in quorate_master.service."""

from __future__ import annotations

from .base import Service
from .command import Command
from .postgresql.service import PostgreSQL
from .systemd import Systemd

SERVICES: dict[str, type[Service]] = {"postgresql": PostgreSQL, "systemd": Systemd, "command": Command}
