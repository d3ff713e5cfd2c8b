"""Input as typed, turned into the plain spelling in JSON types. No hosts are needed; `path` prefixes errors."""

from __future__ import annotations

from typing import Any

from . import records, schema
from .model import Keys
from .records import Records, groups, quotas

__all__ = ["groups", "host_keys", "quotas", "requests"]


def _listed(record: Keys) -> Keys:
    return {key: list(value) if isinstance(value, tuple) else value for key, value in record.items()}


def host_keys(mapping: Any, path: str) -> Keys:
    """Any of a host's keys but its name."""
    host = schema.record(mapping, path, {key: read for key, read in schema.HOST.items() if key != "name"})
    records.check_host(host, path)
    return _listed(host)


def requests(data: Any, flavors: Any, path: str) -> Records:
    found = records.requests(data, records.flavors(flavors, "flavors"), path)
    return {name: _listed(record) for name, record in found.items()}
