"""Each library is needed only for what it does, and its absence gives a sentence that says what to install where."""

import json
import subprocess
import sys

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import connection
from support.checkout import COLLECTIONS
from support.simulation import Simulation

# In a process of its own, so that no import has happened before the libraries are hidden.
PROGRAM = """
import importlib, json, pathlib, sys

sys.modules.update(dict.fromkeys(["jmespath", "netaddr", "numpy", "libvirt"]))
from ansible.errors import AnsibleError
from ansible.plugins.loader import filter_loader, init_plugin_loader

init_plugin_loader([sys.argv[1]])
for path in pathlib.Path(sys.argv[1]).glob("*/quorate/cluster/plugins/*/*.py"):
    importlib.import_module(f"ansible_collections.quorate.cluster.plugins.{path.parent.name}.{path.stem}")

def outcome(name, *arguments):
    try:
        filter_loader.get(f"quorate.cluster.{name}").j2_function(*arguments)
    except AnsibleError as error:
        return str(error)
    return "fine"

print(json.dumps({case: outcome(*call) for case, call in json.load(sys.stdin).items()}))
"""
SIZE = {"vcpus": 1, "memory_mb": 1}
FLEET = {"hosts": {"a": SIZE}}
NODES = [{"Node": name, "Coord": {"Vec": [0, 0]}} for name in "ab"]
CASES = {
    "plan": ["plan_placement", FLEET, {"web": SIZE}],
    "audit": ["audit_fleet", FLEET],
    "distance": ["rtt", NODES, "a", "b"],
    "compaction": ["compact_status", {"roles": []}],
    "jmespath": ["plan_placement", FLEET, {"web": {**SIZE, "where": "rack == 'r1'"}}],
    "netaddr": ["plan_placement", FLEET, {"web": {**SIZE, "network": "192.0.2.0/24"}}],
    "numpy": ["fit_coordinates", [{"source": "a", "target": "b", "rtt_ms": 1}]],
}


def test_the_controllers_libraries():
    command = [sys.executable, "-c", PROGRAM, COLLECTIONS]
    done = subprocess.run(command, input=json.dumps(CASES), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    assert [outcomes[case] for case in ("plan", "audit", "distance", "compaction")] == ["fine"] * 4
    for library in ("jmespath", "netaddr", "numpy"):
        assert f"`pip install {library}` on the controller" in outcomes[library]


def test_a_host_without_the_binding(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "libvirt", None)
    Simulation(tmp_path, hosts=1, provider="libvirt").play("adopt").failed("on h1", "install python3-libvirt there")
