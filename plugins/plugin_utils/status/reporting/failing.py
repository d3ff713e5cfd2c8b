"""Which findings fail a job."""

from __future__ import annotations

from ....module_utils import values
from ...config import table
from ...config.variables import Variables
from ..findings import KINDS

# Whoever asks to fail on the first kind means the second too, which is a special case of it.
_INCLUDES = {"host_unknown": "host_degraded", "no_spare_capacity": "not_restartable"}


def fatal_kinds(variables: Variables) -> list[str]:
    given = table.FAIL_ON_FINDINGS.read(variables)
    if isinstance(given, bool):
        return list(KINDS) if given else []
    kinds = [values.choice(kind, table.FAIL_ON_FINDINGS.name, KINDS) for kind in given]
    return [*kinds, *(_INCLUDES[kind] for kind in kinds if kind in _INCLUDES)]
