"""Which findings fail a job."""

from __future__ import annotations

from ....module_utils import values
from ...config import table
from ...config.variables import Variables
from ..findings import KINDS


def fatal_kinds(variables: Variables) -> list[str]:
    given = table.FAIL_ON_FINDINGS.read(variables)
    if isinstance(given, bool):
        return list(KINDS) if given else []
    return [values.choice(kind, table.FAIL_ON_FINDINGS.name, KINDS) for kind in given]
