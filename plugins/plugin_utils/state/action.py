"""The base of public modules that use a ledger. They document it with the fragment quorate.cluster.ledger."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

from ...module_utils import values
from ...module_utils.errors import InputError
from ..compat.action import Action
from ..config.table import HOSTS_GROUP
from ..config.variables import Variables
from ..fleet import Keys
from .connect import LEDGER_OPTIONS, with_options


class Outsider(Variables):
    """A host outside the cluster, such as localhost, takes the cluster's settings from one inside."""

    def __init__(self, own: Variables, member: Variables) -> None:
        super().__init__(own.raw)
        self._own = own
        self._member = member

    def get(self, name: str, default: Any = None) -> Any:
        if name == "inventory_file":  # it names the owner of what a job makes
            return self._member.get(name, default)
        value = self._own.get(name)
        if value is None and name.startswith("quorate_"):
            value = self._member.get(name)
        return default if value is None else value


class LedgerAction(Action):
    OPTIONS: ClassVar[tuple[str, ...]] = ()  # the module's own
    ALIASES: ClassVar[dict[str, str]] = {}  # each with the option that it stands for
    VARIABLE_OPTIONS: ClassVar[tuple[str, ...]] = LEDGER_OPTIONS  # those that default to a quorate_* variable

    @cached_property
    def options(self) -> Keys:
        """The options that were given. An unknown one is an error."""
        module = self.module_name
        given = values.keys(self.arguments, module, (*self.OPTIONS, *self.ALIASES, *self.VARIABLE_OPTIONS))
        for alias, option in self.ALIASES.items():
            if alias in given and option in given:
                raise InputError(module, f"{alias} is another name for {option}, and both are given; keep one")
        return {self.ALIASES.get(name, name): value for name, value in given.items()}

    @cached_property
    def settings(self) -> Variables:
        """What to hand to `connect`."""
        variables: Variables = self.variables
        members = variables.members(HOSTS_GROUP)
        if members and variables.host not in members:
            variables = Outsider(variables, self.variables_of(members[0]))
        return with_options(variables, self.options, self.VARIABLE_OPTIONS)
