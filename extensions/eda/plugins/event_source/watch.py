"""An event source for ansible-rulebook, on the watcher's probe and schedule."""

from __future__ import annotations

import argparse
import asyncio
import logging
import os
import runpy
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

DOCUMENTATION = r"""
short_description: Say when quorate.cluster.heal is due
description:
  - Probes the hosts and masters of an inventory every second.
  - Sends an event when it starts, when a port has changed, and once a minute.
options:
  inventory:
    description: The inventory's files or folders. By default that of ansible-rulebook's own C(-i), or Ansible's.
    type: list
    elements: str
  arguments:
    description: Further options of ansible-playbook. The vault options of ansible-rulebook are passed on in any case.
    type: list
    elements: str
  check:
    description: The rulebook quorate.cluster.heal then only says what heal would do.
    type: bool
    default: false
  interval:
    description: Seconds between two events while nothing changes, at most 60.
    type: float
    default: 60
"""

EXAMPLES = r"""
- quorate.cluster.watch:
    inventory: /srv/infra/inventory.yml
"""

_PROGRAM = str(Path(os.path.abspath(__file__)).parents[3] / "watcher.py")
_load = runpy.run_path(_PROGRAM)["load"]
encoding, files, values = map(_load, ("encoding", "files", "values"))
launch, program, watcher = map(_load, ("watch.launch", "watch.program", "watch.watcher"))


async def main(queue: asyncio.Queue[Any], args: dict[str, Any]) -> None:
    settings = read_settings(args, sys.argv[1:])
    log = logging.getLogger("quorate.cluster.watch")
    with (
        tempfile.TemporaryDirectory(prefix="quorate-") as folder,
        closing(watcher.Watcher(settings, log.warning)) as one,
    ):
        # The file keeps the environment out of the event, and base64 keeps the paths from being taken for Jinja.
        path = os.path.join(folder, "settings.json")
        relay = encoding.encoded([sys.executable, "-I", _PROGRAM, "--settings", path, "--once"])
        while True:
            if wake := await asyncio.to_thread(one.round):
                os.makedirs(folder, 0o700, exist_ok=True)
                files.write_json(path, settings)  # each time, or a cleaner of /tmp would take it for abandoned
                changes = [{**target._asdict(), "state": state} for target, state in wake.changes.items()]
                await queue.put({"quorate": {"reason": wake.reason, "changes": changes, "relay": relay}})


def read_settings(args: dict[str, Any], command_line: list[str]) -> Any:
    """A source is told nothing of ansible-rulebook's options, but runs in its process."""
    given = values.keys(args, "quorate.cluster.watch", ("inventory", "arguments", "check", "interval"))
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-i", "--inventory")
    parser.add_argument("--vault-password-file", action="append", default=[])
    parser.add_argument("--vault-id", action="append", default=[])
    own = parser.parse_known_args(command_line)[0]
    options = [f"--vault-password-file={path}" for path in own.vault_password_file]
    options += [f"--vault-id={one}" for one in own.vault_id]
    options += program.read_words(given.get("arguments", []), "arguments")
    check = values.flag(given.get("check", False), "check")
    settings = program.settings_here(options, check, given.get("interval", launch.INTERVAL))
    sources = values.entries(given.get("inventory", [own.inventory]), "inventory")
    settings["inventory"] = [values.text(source, "inventory") for source in sources]
    return settings
