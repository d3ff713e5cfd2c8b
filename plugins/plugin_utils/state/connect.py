"""From a run's variables to its ledger."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError, Refusal
from ...module_utils.ledger.ledger import Ledger
from ..config import table
from ..config.identity import awx_job
from ..config.variable import LEDGER_SPELLINGS
from ..config.variables import Variables
from .etcd import EtcdLocation
from .file import FileLocation, default_path
from .location import Location
from .ssh import SshLocation

KINDS: tuple[type[Location], ...] = (EtcdLocation, SshLocation, FileLocation)

# The options of the doc fragment quorate.cluster.ledger. Each stands for the variable of its name with `quorate_`.
LEDGER_OPTIONS = ("ledger", "cluster", "etcd")

_ADDRESSES = {variable.name: variable for variable in (table.LEDGER, table.SOURCE, table.LEDGER_DESTINATION)}


class _Overridden(Variables):
    """Options were templated once already, so they stay as they are."""

    def __init__(self, variables: Variables, given: Mapping[str, Any]) -> None:
        super().__init__(variables.raw)
        self._variables = variables
        self._given = given

    def get(self, name: str, default: Any = None) -> Any:
        return self._given[name] if name in self._given else self._variables.get(name, default)


def with_options(
    variables: Variables, options: Mapping[str, Any], names: tuple[str, ...] = LEDGER_OPTIONS
) -> Variables:
    """The variables, overridden by those of a public plugin's options that are given."""
    given = {f"quorate_{name}": options[name] for name in names if not values.is_empty(options.get(name))}
    return _Overridden(variables, given)


def locate(variables: Variables, path: str = table.LEDGER.name) -> Location:
    """Read the address in the variable `path`."""
    cluster = table.CLUSTER.read(variables)
    address = _ADDRESSES[path].read(variables) or default_path(cluster)
    found = (kind.parse(address, cluster, path) for kind in KINDS if address.isprintable())
    location = next(filter(None, found), None)
    if location is None:
        without_login = "...@" + address.rpartition("@")[2] if "@" in address else address
        raise InputError(path, f"{values.shown(without_login)} names no ledger; {LEDGER_SPELLINGS}")
    if awx_job(variables) and location.on_controller(variables):
        raise Refusal(
            f"The ledger {location} is on the controller's own disk, which AWX throws away after each job; "
            f"set {path} to host:/path or etcd://a:2379,b:2379"
        )
    return location


def connect(variables: Variables | Mapping[str, Any], path: str = table.LEDGER.name) -> Ledger:
    """A plain mapping serves too: `quorate_*` keys, and `hostvars` or `ansible_*` keys for a ledger over SSH."""
    if not isinstance(variables, Variables):
        variables = Variables(variables)
    location = locate(variables, path)
    return Ledger(location.open(variables), location.cluster)
