"""The base of public modules that use a ledger. They document it with the fragment quorate.cluster.ledger."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

from ...module_utils import values
from ..runtime.action import Action
from ..runtime.variables import Variables
from .connect import LEDGER_OPTIONS, with_options


class LedgerAction(Action):
    OPTIONS: ClassVar[tuple[str, ...]] = ()  # the module's own
    VARIABLE_OPTIONS: ClassVar[tuple[str, ...]] = LEDGER_OPTIONS  # those that default to a quorate_* variable

    @cached_property
    def options(self) -> dict[str, Any]:
        """The options that were given. An unknown one is an error."""
        module = self._task.action.rpartition(".")[2]
        return values.keys(self.arguments, module, (*self.OPTIONS, *self.VARIABLE_OPTIONS))

    @property
    def settings(self) -> Variables:
        """What to hand to `connect`."""
        return with_options(self.variables, self.options, self.VARIABLE_OPTIONS)
