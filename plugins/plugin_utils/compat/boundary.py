"""Where Ansible's values and errors meet the plain ones of the rest of the collection."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import Undefined

from ...module_utils.errors import InputError, QuorateError
from ...module_utils.memory import collecting_seldom
from ...module_utils.values import suggestion
from ..config.variables import MAX_DEPTH, nested_too_deep

Whole = Callable[[int], int]

_SCALARS = frozenset((int, float, bool, type(None)))
_SCALARS_AND_TEXT = _SCALARS | {str}


def plain(
    value: Any, path: str = "the input", render: Callable[[str], Any] | None = None, whole: Whole = int, depth: int = 0
) -> Any:
    """A copy in built-in types, with vaulted values opened.

    `render` is given each text that looks like Jinja, and `whole` each whole number of a type of Ansible's.
    """
    if isinstance(value, str):
        if render and ("{{" in value or "{%" in value):
            return plain(render(value), path, None, whole, depth)
        return str.__str__(value)
    if depth > MAX_DEPTH:
        raise nested_too_deep(path)
    # A call for each number and text would cost as much as planning does.
    kept, depth = _SCALARS if render else _SCALARS_AND_TEXT, depth + 1
    is_list = isinstance(value, list)  # to ask a list whether it is a Mapping is slow
    if not is_list and isinstance(value, (dict, Mapping)):
        return {
            key if key.__class__ is str else _scalar(key, whole): (
                entry if type(entry) in kept else plain(entry, path, render, whole, depth)
            )
            for key, entry in value.items()
        }
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if is_list or (isinstance(value, Iterable) and not _is_text(value)):
        return [entry if type(entry) in kept else plain(entry, path, render, whole, depth) for entry in value]
    return _scalar(value, whole)


def _is_text(value: Any) -> bool:
    # The class of a vaulted value was renamed in ansible-core 2.19, and neither one is a str.
    return isinstance(value, bytes) or type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode")


def _scalar(value: Any, whole: Whole) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, (int, float)):
        return whole(value) if isinstance(value, int) else float.__mul__(value, 1.0)
    return str.__str__(str(value))


def as_filter(function: Callable[..., Any], whole: Whole = int) -> Callable[..., Any]:
    """Hand the function plain copies of its arguments, and turn its errors into Ansible's."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        try:
            _check_call(function.__name__, signature, args, options)
            with collecting_seldom():
                copies = plain(args, whole=whole)
            return function(*copies, **plain(options, whole=whole))
        except QuorateError as error:
            raise AnsibleFilterError(str(error)) from None

    return call


def _check_call(name: str, signature: inspect.Signature, args: tuple[Any, ...], options: dict[str, Any]) -> None:
    try:
        signature.bind(*args, **options)
    except TypeError as error:
        known = list(signature.parameters)[1:]
        unknown = [option for option in options if option not in known and repr(option) in str(error)]
        fix = suggestion(unknown[0], known) if unknown else f"see ansible-doc -t filter quorate.cluster.{name}"
        raise InputError(name, f"{error}; {fix}") from None
