"""Reads quorate_master and quorate_voter."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.services.protocol import Keys
from ...module_utils.services.registry import SERVICES
from ...module_utils.voter.protocol import Settings
from ...module_utils.voter.store import DEFAULT_NAME, RECORD, folder_of
from ..config import table
from ..config.variables import Variables
from ..fleet.libraries import cidr, ip_address
from .election.request import MAX_LAG

MAX_MASTERS = 32

_UNIQUE_KEYS: tuple[Literal["name", "address"], ...] = ("name", "address")
_COMMON_KEYS = ("name", "service", "address", "guard", "max_lag")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


class Voter(NamedTuple):
    """One host's own keys."""

    host: str
    address: str
    priority: int
    witness: bool
    promotable: bool
    state_dir: str
    ssh_port: int | None  # None if it is the controller's own machine
    ask: str | None

    def vote_command(self, name: str, asker: Voter) -> list[str]:
        """What the guard on `asker` runs to print this voter's record."""
        path = f"{folder_of(self.state_dir, name)}/{RECORD}"
        quoted = f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)
        if self.ask:
            return ["/bin/sh", "-c", f"QUORATE_RECORD={shlex.quote(path)}; export QUORATE_RECORD\n{self.ask}"]
        if self.ssh_port is None and asker.ssh_port is None:
            return ["/bin/sh", "-c", f"cat {quoted}"]
        port = ["-p", str(self.ssh_port)] if self.ssh_port not in (None, 22) else []
        return ["ssh", "-o", "BatchMode=yes", "-o", "ConnectTimeout=5", *port, "--", self.address, f"cat {quoted}"]


def read_voter(variables: Variables) -> Voter:
    host, path = variables.host, f"quorate_voter of {variables.host}"
    keys = values.keys(table.VOTER.read(variables), path, ("priority", "witness", "promotable", "address", "ask"))
    local = variables.get("ansible_connection") in ("local", "ansible.builtin.local")
    port = variables.get("ansible_port", variables.get("ansible_ssh_port", 22))
    address = variables.get("ansible_host", variables.get("ansible_ssh_host", host))
    return Voter(
        host=host,
        address=values.text(keys.get("address", address), f"{path}.address"),
        priority=values.whole(keys.get("priority", 0), f"{path}.priority", least=-values.MAX_NUMBER),
        witness=values.flag(keys.get("witness", False), f"{path}.witness"),
        promotable=values.flag(keys.get("promotable", True), f"{path}.promotable"),
        state_dir=table.STATE_DIR.read(variables),
        ssh_port=None if local else values.whole(port, f"ansible_port of {host}"),
        ask=values.text(keys["ask"], f"{path}.ask") if "ask" in keys else None,
    )


def declared_names(variables: Variables) -> list[str]:
    return [_read_name(entry, path) for path, entry in _entries(variables).items()]


def read_max_lags(variables: Variables) -> dict[str, float]:
    """By master. It is no part of `Settings`, since the guard has no use for it."""
    entries = _entries(variables).items()
    return {_read_name(entry, path): _read_lag(entry.get("max_lag"), f"{path}.max_lag") for path, entry in entries}


def _read_lag(value: Any, path: str) -> float:
    if values.is_empty(value):
        return MAX_LAG
    is_size = isinstance(value, str) and value.strip()[-1:].isalpha()
    return values.size(value, path, 1) if is_size else values.number(value, path)


def _entries(variables: Variables) -> dict[str, Keys]:
    """By their place, for messages."""
    given = table.MASTER.read(variables) or []
    if isinstance(given, Mapping):
        return {"quorate_master": dict(given)}
    if not isinstance(given, list) or len(given) > MAX_MASTERS:
        raise InputError("quorate_master", f"write {{name: db, service: postgresql}}, or a list of up to {MAX_MASTERS}")
    places = {f"quorate_master[{index}]": entry for index, entry in enumerate(given) if not values.is_empty(entry)}
    return {path: values.mapping(entry, path) for path, entry in places.items()}


def _read_name(entry: Keys, path: str) -> str:
    path = f"{path}.name"
    name = DEFAULT_NAME if values.is_empty(entry.get("name")) else values.text(entry["name"], path)
    if not _NAME.fullmatch(name):
        raise InputError(path, f"{values.shown(name)} cannot name a master; use letters, digits, dots and dashes")
    return name


def read_masters(variables: Variables) -> dict[str, Settings]:
    """By name, the settings that this host's voter works with. Empty if the host declares no master."""
    voter = read_voter(variables)
    masters: dict[str, Settings] = {}
    for path, entry in _entries(variables).items():
        master = _read_master(entry, path, voter, variables)
        for other in masters.values():
            for key in _UNIQUE_KEYS:
                if master[key] and master[key] == other[key]:
                    raise InputError(f"{path}.{key}", f"{master[key]} is given twice; give each master its own")
        masters[master["name"]] = master
    return masters


def _read_master(entry: Keys, path: str, voter: Voter, variables: Variables) -> Settings:
    if values.is_empty(entry.get("service")):
        values.keys(entry, path, [*_COMMON_KEYS, *(key for kind in SERVICES.values() for key in kind.KEYS)])
        raise InputError(path, f"lacks the key service; write one of {', '.join(SERVICES)}")
    service = values.choice(entry["service"], f"{path}.service", SERVICES)
    keys = values.keys(entry, path, (*_COMMON_KEYS, *SERVICES[service].KEYS))
    return {
        "name": _read_name(keys, path),
        "service": service,
        "address": _read_address(keys["address"], f"{path}.address") if "address" in keys else None,
        "guard": values.choice(keys.get("guard", "systemd"), f"{path}.guard", ("systemd", "manual")),
        "options": SERVICES[service].read_options(keys, path),
        "cluster": table.CLUSTER.read(variables),
        "host": voter.host,
        "state_dir": voter.state_dir,
        "witness": voter.witness,
        "timeout": table.STEP_TIMEOUT.read(variables, table.MASTER_STEP_TIMEOUT),
        "peers": {},  # `archive.guard_settings` adds them, since it knows all voters
    }


def _read_address(value: Any, path: str) -> str:
    text = values.text(value, path)
    if "/" not in text:
        raise InputError(path, f"{values.shown(text)} has no prefix; write a CIDR, such as 192.0.2.50/24")
    network, _slash, prefix = cidr(text, path).partition("/")
    address = ip_address(text.partition("/")[0], path)
    if address == network and int(prefix) < (127 if ":" in address else 31):
        raise InputError(path, f"{values.shown(text)} is a network; write an address in it, such as 192.0.2.50/24")
    return f"{address}/{prefix}"
