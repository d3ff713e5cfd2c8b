"""What the inventory says should be, in the plain spelling."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.fence import check_fence
from ...module_utils.providers.registry import PROVIDERS
from ...module_utils.providers.spec import check_settings, check_spec
from ..config.variables import Variables
from ..fleet import canonical
from ..state.records import Record

CLUSTER_VARIABLES = tuple(
    f"quorate_{name}" for name in ("instances", "groups", "flavors", "quotas", "enabled_policies", "provider")
)
DEFAULT_STATE_DIR = "/var/lib/quorate"


@dataclass
class Declared:
    provider: str
    requests: dict[str, Record]
    groups: dict[str, Record]
    quotas: dict[str, Record]
    flavors: Any
    enabled_policies: Any


@dataclass(frozen=True)
class DeclaredHost:
    keys: Record
    state_dir: str
    settings: Record
    address: str | None
    fence: Record | None  # `agent` and `via`; the options hold secrets, and are read when the agent runs


def read_cluster(variables: Variables, guests: Iterable[Variables] = ()) -> Declared:
    """`variables` are any one host's. Those of `guests` that set quorate_instance add their requests."""
    provider = values.choice(variables.get("quorate_provider", "libvirt"), "quorate_provider", PROVIDERS)
    flavors, enabled = variables.structure("quorate_flavors"), variables.structure("quorate_enabled_policies")
    requests = _requests(variables.structure("quorate_instances"), flavors, provider, "quorate_instances")
    for guest in guests:
        if (request := instance_of(guest)) is not None:
            found = _requests([request], flavors, provider, "quorate_instance")
            for name in found.keys() & requests.keys():
                raise InputError(f"quorate_instance of {guest.host}", f"{name} is asked for twice; keep one request")
            requests.update(found)
    return Declared(
        provider=provider,
        requests=dict(sorted(requests.items())),
        groups=canonical.groups(variables.structure("quorate_groups"), "quorate_groups", enabled),
        quotas=canonical.quotas(variables.structure("quorate_quotas"), "quorate_quotas"),
        flavors=flavors,
        enabled_policies=enabled,
    )


def instance_of(variables: Variables) -> Record | None:
    """The request, as typed, of an inventory host that is itself an instance."""
    given = variables.structure("quorate_instance")
    if given is None:
        return None
    request = values.mapping(given, f"quorate_instance of {variables.host}")
    return {**request, "name": request.get("name") or variables.host}


def _requests(data: Any, flavors: Any, provider: str, place: str) -> dict[str, Record]:
    requests = canonical.requests(data, flavors, place)
    for name, request in requests.items():
        if "spec" in request:
            request["spec"] = check_spec(provider, request, f"{place}[{name}]")
    return requests


def read_host(variables: Variables) -> DeclaredHost:
    name = values.name(variables.host, "quorate_hosts")
    fence = fence_of(variables)
    address = variables.get("ansible_host")
    return DeclaredHost(
        keys=canonical.host_keys(variables.structure("quorate_host"), f"quorate_host[{name}]"),
        state_dir=values.text(variables.get("quorate_state_dir", DEFAULT_STATE_DIR), f"quorate_state_dir[{name}]"),
        settings=check_settings(variables.structure("quorate_libvirt"), f"quorate_libvirt[{name}]"),
        address=None if address is None else str(address),
        fence=fence and {"agent": fence["agent"], "via": fence["via"]},
    )


def fence_of(variables: Variables) -> Record | None:
    given = variables.structure("quorate_fence")
    return check_fence(given, f"quorate_fence[{variables.host}]") if given else None
