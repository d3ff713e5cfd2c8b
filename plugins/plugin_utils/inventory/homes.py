"""The fleet that an inventory describes, with each instance at home."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from .. import fleet as fleets
from ..config import table
from ..config.variables import Variables
from ..fleet import Keys, canonical, records
from ..instances.declared import Declared
from ..planning import api

HOMELESS = ("place", "skip", "error")
_SIZE_FACTS = {"vcpus": "processor_vcpus", "memory_mb": "memtotal_mb"}


def declared_hosts(hosts: Iterable[Variables], defaults: Keys, fact: Callable[[str, str], Any]) -> dict[str, Keys]:
    """`fact` is given a host and the name of one of Ansible's facts."""
    found = {}
    for variables in hosts:
        name, path = variables.host, table.HOST.path(variables)
        keys = found[name] = defaults | canonical.host_keys(table.HOST.read(variables), path)
        for key in (key for key in _SIZE_FACTS if key not in keys):
            if values.is_empty(size := fact(name, _SIZE_FACTS[key])):
                fix = f"add it, gather the hardware facts of {name} first, or give host_defaults"
                raise InputError(path, f"{key} is missing, and the lookup asks no host; {fix}")
            keys[key] = values.whole(size, f"ansible_facts.{_SIZE_FACTS[key]} of {name}", least=1)
    return found


def fleet_at_home(hosts: Mapping[str, Keys], declared: Declared, homeless: str) -> Keys:
    # A spec may hold secrets, and decides no placement.
    requests = {
        name: {"name": name, **{key: value for key, value in request.items() if key != "spec"}}
        for name, request in declared.requests.items()
        if request.get("state") != "absent"
    }
    fleet: Keys = {
        "hosts": [{"name": name, **keys} for name, keys in hosts.items()],
        "groups": [{"name": name, **keys} for name, keys in declared.groups.items()],
        "instances": [
            {**request, "host": records.known(request["home"][0], f"quorate_instances[{name}].home", "host", hosts)}
            for name, request in requests.items()
            if request.get("home")
        ],
        "flavors": records.flavors(declared.flavors, table.FLAVORS.name),
        "quotas": declared.quotas,
    }
    fleets.read(fleets.AsTyped(fleet))
    others = [request for request in requests.values() if not request.get("home")]
    if others and homeless == "error":
        raise InputError(f"quorate_instances[{others[0]['name']}]", "has no home; give it one, or set homeless='place'")
    if others and homeless == "place":
        fleet["instances"] = sorted([*fleet["instances"], *_placed(fleet, others)], key=lambda one: one["name"])
    return fleet


def _placed(fleet: Keys, requests: list[Keys]) -> list[Keys]:
    plan = api.plan_placement(fleet, requests)
    for refused in plan["unplaced"]:
        raise InputError(
            f"quorate_instances[{refused['instance']}]",
            f"has no home, and finds no place ({refused['reason']}); make room, or set homeless='skip'",
        )
    return [{**request, "host": plan["assignments"][request["name"]]} for request in requests]
