"""Ledgers that hold a given fleet, and inventories as ansible-inventory lists them."""

import json
import subprocess

import yaml

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.records import new_host, new_instance

from .playbook import BIN, Outcome, environment


def store_fleet(settings, hosts, instances):
    """Both are mappings of keys by name."""
    size = {"vcpus": 2, "memory_mb": 2048}
    with connect(settings) as ledger:
        ledger.swap("hosts", {name: {**new_host(), "observed": size | keys} for name, keys in hosts.items()}, {})
        records = {}
        for name, given in instances.items():
            keys = dict(given)
            records[name] = {**new_instance(f"uuid of {name}", keys.pop("host"), "east"), "keys": keys, "facts": size}
        ledger.swap("instances", records, {})


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))


def list_inventory(folder, *arguments):
    """Of `folder`/inventory. The outcome's artifact is the listing."""
    done = subprocess.run(
        [BIN / "ansible-inventory", "-i", "inventory", "--list", *arguments],
        env={**environment(folder), "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true"},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    listing = json.loads(done.stdout or "{}", object_hook=lambda value: value.get("__ansible_unsafe", value))
    return Outcome(done.returncode, " ".join(done.stderr.split()), listing)
