"""What a host must offer to create an instance."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .registry import provider_class


def needs_of(provider: str, instance: Mapping[str, Any]) -> list[str]:
    return sorted(set(provider_class(provider).needs(instance)))
