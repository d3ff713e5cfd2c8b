"""The names that today's code gives its users, in the shape of tests/formats/public-names.yml."""

from ansible.plugins.loader import filter_loader

from . import reference
from .simulation import Simulation, vm
from .world import World

SIZE = {"vcpus": 1, "memory_mb": 1024, "storage": "nfs"}
FLEET = {"hosts": {"a": SIZE, "b": SIZE}, "instances": {"one": {**SIZE, "host": "a", "groups": "undeclared"}}}
CALLS = {
    "select_hosts": (FLEET, SIZE),
    "plan_placement": (FLEET, {"two": SIZE, "three": SIZE}),
    "plan_migration": (FLEET, "one"),
    "plan_evacuation": (FLEET, "a"),
    "plan_rebalance": (FLEET,),
    "plan_rolling": (FLEET,),
    "audit_fleet": (FLEET,),
    "master_votes": ({"a": "a"}, ["a"]),
    "status_rollup": ({"roles": []},),
    "fit_coordinates": ([{"source": "a", "target": "b", "rtt_ms": 1}],),
}
KEYED_BY_NAME = ("assignments", "rejected", "voters", "masters", "instances")


def plugin_names(kind):
    parts = ("options", "returns") if kind == "module" else ("options",)
    described = {name: reference.described(kind, name) for name in reference.names(kind)}
    return {
        name: {part: sorted(key for key in found[part] if not key.startswith("_")) for part in parts}
        for name, found in described.items()
    }


def _paths(value, prefix=""):
    if isinstance(value, list):
        return {path for entry in value for path in _paths(entry, prefix)}
    if not isinstance(value, dict):
        return set()
    inner = (_paths(entry, f"{prefix}{key}.") for key, entry in value.items() if key not in KEYED_BY_NAME)
    return {prefix + key for key in value}.union(*inner)


def result_keys(folder):
    """Of real calls."""
    results = {name: filter_loader.get(reference.PREFIX + name).j2_function(*call) for name, call in CALLS.items()}
    sim = Simulation(folder, instances=[vm("one")])
    results["job place"] = sim.play("place").artifact
    sim.power_off("h3")
    results["job status"] = sim.play("status").artifact
    results["each master"] = World.founded().play("check").facts
    return {name: sorted(_paths(result)) for name, result in results.items()}
