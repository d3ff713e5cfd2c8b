"""Checks that a record from the ledger is what its TypedDict says."""

from __future__ import annotations

import types
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

Check = Callable[[Any], "str | None"]  # gives what is wrong with a value, if anything


@cache
def check_of(kind: Any) -> Check:
    """Keys that the type does not name are let through. A check is built once, as a ledger holds many records."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda value: None
    if is_typeddict(kind):
        return _record_check(kind)
    if origin in (Union, types.UnionType):
        (other,) = (check_of(one) for one in arguments if one is not type(None))
        return lambda value: None if value is None else other(value)
    if origin is Literal:
        return lambda value: None if value in arguments else "has an unknown value"
    if origin in (list, dict):
        return _collection_check(origin, arguments[-1])
    allowed = (int, float) if kind is float else (kind,)
    return lambda value: None if type(value) in allowed else "is of the wrong type"


def _collection_check(origin: Any, member: Any) -> Check:
    each = check_of(member)

    def check(value: Any) -> str | None:
        if value.__class__ is not origin:
            return "is of the wrong type"
        members = () if member is Any else value.values() if origin is dict else value
        return next(filter(None, map(each, members)), None) if members else None

    return check


def _record_check(kind: Any) -> Check:
    checks = {key: check_of(hint) for key, hint in get_type_hints(kind).items()}
    required = kind.__required_keys__

    def check(record: Any) -> str | None:
        if type(record) is not dict:
            return "is of the wrong type"
        if not record.keys() >= required:
            return f"lacks {min(required - record.keys())}" if record else "cannot be read"
        for key, value in record.items():
            if key in checks and (fault := checks[key](value)):
                return f"has a key {key} that {fault}"
        return None

    return check
