"""The disk from which cloud-init's NoCloud source reads a guest's name, address and user data."""

from __future__ import annotations

import hashlib
import ipaddress
import json
import os
import tempfile
from collections.abc import Mapping
from typing import Any

from ...errors import QuorateError
from ...host import machine
from ...values import names

NEED = "program:xorriso or genisoimage"
_WRITERS = ("xorrisofs", "genisoimage", "mkisofs")


def find_writer() -> str | None:
    return next(filter(machine.find_program, _WRITERS), None)


def _yaml(part: Any) -> str:
    # JSON is YAML, but YAML does not join the surrogate pairs with which JSON escapes rare characters.
    return part if isinstance(part, str) else json.dumps(part, indent=2, ensure_ascii=False) + "\n"


def files(name: str, build: str, parts: Mapping[str, Any], network: Mapping[str, Any] | None) -> dict[str, str]:
    """`parts` is the spec's cloud_init. cloud-init runs once for each `build`."""
    user_data = _yaml(parts.get("user_data", {}))
    if not user_data.lstrip().lower().startswith(("#", "content-type:", "mime-version:")):
        user_data = "#cloud-config\n" + user_data
    found = {
        "meta-data": _yaml({"instance-id": build, "local-hostname": name, **parts.get("meta_data", {})}),
        "user-data": user_data,
    }
    network = parts.get("network_config", network)
    return {**found, "network-config": _yaml(network)} if network else found


def digest(uuid: str, parts: Mapping[str, Any]) -> str:
    """Long enough to show an edit, and too short to confirm a guess at a password in the data."""
    return hashlib.sha256(json.dumps([uuid, parts], sort_keys=True).encode()).hexdigest()[:4]


def static_network(instance: Mapping[str, Any], address: str, mac: str) -> dict[str, object]:
    nic: dict[str, object] = {"match": {"macaddress": mac}, "set-name": "eth0", "addresses": [address]}
    if gateway := instance.get("gateway"):
        everywhere = "0.0.0.0/0" if ipaddress.ip_address(gateway).version == 4 else "::/0"
        nic["routes"] = [{"to": everywhere, "via": gateway}]
    if servers := names(instance.get("dns"), "dns"):
        nic["nameservers"] = {"addresses": servers}
    return {"version": 2, "ethernets": {"eth0": nic}}


def scratch_folder() -> str | None:
    """In memory where possible: user data holds secrets, and a kill would leave them behind."""
    return "/run" if os.access("/run", os.W_OK) else None


def write(path: str, contents: Mapping[str, str], timeout: float) -> None:
    writer = find_writer()
    if not writer:
        raise QuorateError("a cloud-init seed needs xorriso or genisoimage; install one on this host")
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        for name, text in contents.items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(text)
        machine.run([writer, "-quiet", "-output", path, "-volid", "cidata", "-joliet", "-rock", folder], timeout)
