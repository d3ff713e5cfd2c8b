"""What the table knows of one variable, and the readers that variables share."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Generic, TypeVar

from ...module_utils import values
from ...module_utils.errors import InputError
from .variables import Variables

_Value = TypeVar("_Value", covariant=True)
_Default = TypeVar("_Default")

Reader = Callable[[Any, str], _Value]  # takes the value as it was typed, and the place to name in an error

DURATION = re.compile(r"([0-9.]{1,20}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Scope(Enum):
    RUN = "run"  # given for one run, mostly with -e
    CLUSTER = "cluster"  # set in the inventory, alike for all hosts
    HOST = "host"  # set in the inventory, for each host


@dataclass(frozen=True)
class Variable(Generic[_Value]):
    name: str
    reader: Reader[_Value]
    default: _Value
    scope: Scope
    jobs: tuple[str, ...]  # those that read it
    description: str
    description_in: Mapping[str, str] = field(default_factory=dict)  # for the jobs in which it means more

    def read(self, variables: Variables, default: _Default | None = None) -> _Value | _Default:
        """The checked value. If it is not set, or left empty: `default`, or else the table's."""
        given = variables.get(self.name) if self.reader in _NEVER_JSON else variables.structure(self.name)
        if given is None:
            return copy(self.default) if default is None else default
        return self.reader(given, self.path(variables))

    def is_set(self, variables: Variables) -> bool:
        return variables.get(self.name) is not None

    def path(self, variables: Variables) -> str:
        """What an error calls it."""
        return f"{self.name}[{variables.host}]" if self.scope is Scope.HOST else self.name


def structure(value: Any, path: str) -> Any:
    """For a list or mapping that its feature checks further."""
    return value


def names(value: Any, path: str) -> list[str]:
    if isinstance(value, bool):
        raise InputError(path, f"{str(value).lower()} names nothing; write the names, such as {path}=one,two")
    return values.names(value, path)


def flag_or_names(value: Any, path: str) -> bool | list[str]:
    try:
        return values.flag(value or False, path)
    except InputError:
        return names(value, path)


def count(value: Any, path: str) -> int:
    return values.whole(value, path, least=1)


def timeout(value: Any, path: str) -> float:
    return values.number(value, path, least=1)


def duration(value: Any, path: str) -> float:
    """Seconds, or a length of time such as `10 s`, `5min`, `1h` or `2 days`."""
    if not (isinstance(value, str) and value.strip()[-1:].isalpha()):
        return values.number(value, path)
    found = DURATION.fullmatch(value.strip())
    if not found:
        raise InputError(path, f"{values.shown(value)} is not a length of time; write 10s, 5min, 1h or 2d")
    return values.number(found[1], path) * _SECONDS[found[2][0].lower()]


def mib_per_second(value: Any, path: str) -> int:
    """A whole number, or a size such as `100MiB` or `1 GiB/s`."""
    rate = value.strip().removesuffix("/s") if isinstance(value, str) else value
    if isinstance(rate, str) and rate[-1:].isalpha():
        rate = values.size(rate, path, values.MIB)
    return count(rate, path)


LEDGER_SPELLINGS = "write a file's path, host:/path or etcd://a:2379,b:2379"


def ledger_address(value: Any, path: str) -> str:
    if isinstance(value, (list, dict)):  # not shown: it may hold a password
        raise InputError(path, f"is not text; {LEDGER_SPELLINGS}")
    return values.text(value, path)


_NEVER_JSON = (values.text, values.name, ledger_address)  # such text may begin with a bracket, as [::1]:/path does
