"""Keys and JMESPath expressions that point into a status, and the paths that errors name."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError, MissingLibrary
from .shapes import Document

_KEY = re.compile(r"[\w-]+")


class Fault(Exception):
    """A value of the wrong shape, at `step` below `holder`. Its path is only worked out once there is a fault."""

    def __init__(self, holder: Any, step: str, problem: str) -> None:
        super().__init__(problem)
        self.holder, self.step, self.problem = holder, step, problem

    def within(self, document: Any) -> InputError:
        return InputError(f"{_path_to(self.holder, document) or ''}{self.step}".lstrip("."), self.problem)


class Pointer:
    """A plain key is looked up directly, which is many times faster than JMESPath and needs no library."""

    def __init__(self, expression: Any, option: str) -> None:
        self.text = text = values.text(expression, option)
        self.is_key = bool(_KEY.fullmatch(text))
        self.find: Callable[[Document], Any]
        self.find = (lambda holder: holder.get(text)) if self.is_key else compile_query(text, option)

    def mappings(self, holder: Document) -> list[Document]:
        """The roles or members that this points at. Go writes an empty list as null, or leaves it out."""
        found = self.find(holder)
        if found is None:
            return []
        if not isinstance(found, list):
            raise Fault(holder, f".{self.text}", f"{values.shown(found)} is not a list; write a list of mappings")
        if not self.is_key:
            found = _flattened(found)
        for index, entry in enumerate(found):
            if not isinstance(entry, dict):
                problem = f"{values.shown(entry)} is not a mapping; write key: value pairs"
                raise Fault(holder, f".{self.text}[{index}]", problem)
        return found

    def remove(self, holder: Document, doomed: list[Document]) -> None:
        """Take these very mappings, which `mappings` gave, out of wherever they lie below the holder."""
        left = set(map(id, doomed))
        if self.is_key:
            holder[self.text] = [entry for entry in holder[self.text] if id(entry) not in left]
            return
        _sweep(holder, left)
        if left:
            raise Fault(holder, f".{self.text}", "builds new values; write an expression that only points at some")


def compile_query(expression: str, path: str) -> Callable[[Any], Any]:
    try:
        import jmespath
        from jmespath.exceptions import JMESPathError
    except ImportError:
        raise MissingLibrary("jmespath", path, "run pip install jmespath where Ansible is installed") from None

    def refusal(problem: str, error: Exception) -> InputError:
        cause = str(error).splitlines()[0].rstrip(":")[:200]
        return InputError(path, f"{values.shown(expression)} {problem} ({cause}); see jmespath.org for the language")

    def search(document: Any) -> Any:
        try:
            return parsed.search(document)
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise refusal("does not fit this status", error) from None

    try:
        parsed = jmespath.compile(expression)
    except (JMESPathError, ValueError, RecursionError) as error:
        raise refusal("is not JMESPath", error) from None
    return search


def _flattened(found: list[Any]) -> list[Any]:
    """A projection such as `items[].status.roles` gives a list for each item."""
    return [leaf for entry in found for leaf in (_flattened(entry) if isinstance(entry, list) else (entry,))]


def _sweep(node: Any, doomed: set[int]) -> None:
    """Remove the doomed below the node, and strike each one off the set."""
    if isinstance(node, dict):
        children = list(node.values())
        for key in [key for key, child in node.items() if id(child) in doomed]:
            del node[key]
    else:
        children = list(node)
        node[:] = [child for child in children if id(child) not in doomed]
    for child in children:
        doomed.discard(id(child))
        if doomed and isinstance(child, (dict, list)):
            _sweep(child, doomed)


def _path_to(target: Any, node: Any) -> str | None:
    if node is target:
        return ""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        if (rest := _path_to(target, child)) is not None:
            return f"[{key}]{rest}" if isinstance(node, list) else f".{key}{rest}"
    return None
