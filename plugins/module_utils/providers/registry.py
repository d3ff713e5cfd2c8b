"""The providers by name. Each is imported only when it is used, since every call to a host pays for its imports."""

from __future__ import annotations

from ..values import choice
from .base import Provider


def _libvirt() -> type[Provider]:
    from .libvirt.provider import LibvirtProvider

    return LibvirtProvider


def _process() -> type[Provider]:
    from .process.provider import ProcessProvider

    return ProcessProvider


PROVIDERS = {"libvirt": _libvirt, "process": _process}


def provider_class(name: str) -> type[Provider]:
    return PROVIDERS[choice(name, "quorate_provider", PROVIDERS)]()
