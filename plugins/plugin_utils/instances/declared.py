"""What the inventory says should be, in the plain spelling."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.host.protocol import Keys
from ...module_utils.providers.base import Provider
from ...module_utils.providers.registry import provider_class
from ..config import table
from ..config.fences import Fence
from ..config.table import Structure
from ..config.variables import Variables
from ..fleet import canonical
from . import downloads
from .addresses import Pool, read_pools


@dataclass
class Declared:
    provider_name: str
    requests: dict[str, Keys]
    groups: dict[str, Keys]
    quotas: dict[str, Keys]
    flavors: Structure
    enabled_policies: Structure
    address_pools: list[Pool]
    downloads: dict[str, downloads.Download]  # by the name that the requests give as their image

    @property
    def provider(self) -> type[Provider]:
        return provider_class(self.provider_name)


@dataclass(frozen=True)
class DeclaredHost:
    keys: Keys
    state_dir: str
    settings: Keys  # the provider's
    address: str | None
    fence: Fence | None


def read_cluster(variables: Variables, guests: Iterable[Variables] = ()) -> Declared:
    """`variables` are any one host's. Those of `guests` that set quorate_instance add their requests."""
    provider = table.PROVIDER.read(variables)
    flavors, enabled = table.FLAVORS.read(variables), table.ENABLED_POLICIES.read(variables)
    requests = _requests(table.INSTANCES.read(variables), flavors, provider, table.INSTANCES.name)
    for guest in guests:
        if (request := instance_of(guest)) is not None:
            found = _requests([request], flavors, provider, table.INSTANCE.name)
            for name in found.keys() & requests.keys():
                raise InputError(f"quorate_instance of {guest.host}", f"{name} is asked for twice; keep one request")
            requests.update(found)
    return Declared(
        provider_name=provider,
        requests=dict(sorted(requests.items())),
        groups=canonical.groups(table.GROUPS.read(variables), table.GROUPS.name, enabled),
        quotas=canonical.quotas(table.QUOTAS.read(variables), table.QUOTAS.name),
        flavors=flavors,
        enabled_policies=enabled,
        address_pools=read_pools(table.ADDRESS_POOLS.read(variables)),
        downloads=downloads.take_from(requests),
    )


def instance_of(variables: Variables) -> Keys | None:
    """The request, as typed, of an inventory host that is itself an instance."""
    given = table.INSTANCE.read(variables)
    if given is None:
        return None
    request = values.mapping(given, f"quorate_instance of {variables.host}")
    return {**request, "name": request.get("name") or variables.host}


def _requests(data: Structure, flavors: Structure, provider: str, path: str) -> dict[str, Keys]:
    requests = canonical.requests(data, flavors, path)
    for name, request in requests.items():
        if "spec" in request:
            request["spec"] = provider_class(provider).check_spec(request, f"{path}[{name}]")
    return requests


def read_host(variables: Variables, provider: type[Provider]) -> DeclaredHost:
    values.name(variables.host, table.HOSTS_GROUP)
    own, address = table.of_provider(provider.SETTINGS), variables.get("ansible_host")
    return DeclaredHost(
        keys=canonical.host_keys(table.HOST.read(variables), table.HOST.path(variables)),
        state_dir=table.STATE_DIR.read(variables),
        settings=provider.check_settings(own.read(variables), own.path(variables)) if own else {},
        address=None if address is None else str(address),
        fence=table.FENCE.read(variables),
    )
