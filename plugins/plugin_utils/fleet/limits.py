"""How much input is read. Each limit is checked before the work that it bounds."""

from __future__ import annotations

from ...module_utils.errors import InputError

MAX_HOSTS = 100_000
MAX_INSTANCES = 1_000_000
MAX_GROUPS = 1_000_000
MAX_COUNT = 100_000
MAX_RESOURCES = 200
MAX_NESTING = 20
MAX_SPEC_VALUES = 100_000
MAX_TEXT_LENGTH = 4096
MAX_SAMPLES = 10_000
LOAD_SAMPLES = 12  # the latest, which are all that count


def check(found: int, limit: int, path: str, what: str) -> None:
    if found > limit:
        raise InputError(path, f"{found} {what} are more than the limit of {limit}; give fewer")
