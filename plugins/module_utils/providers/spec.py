"""Checks, on the controller, the input that only a provider understands."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .libvirt.settings import check_settings
from .registry import provider_class

__all__ = ["check_settings", "check_spec"]


def check_spec(provider: str, instance: Mapping[str, Any], place: str, creating: bool = False) -> dict[str, Any]:
    """The `spec` of the instance at `place`, cleaned. With `creating`, it must hold all that a create needs."""
    return provider_class(provider).check_spec(instance, place, creating)
