"""Where a status keeps its roles and members, and the keys whose emptiness marks them as done."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils import values
from ...module_utils.errors import InputError
from .pointers import Fault, Pointer
from .shapes import Document

KUBEDIRECTOR = {"roles": "roles", "role_marker": "statefulSet", "members": "members", "member_marker": "pod"}


class Layout:
    """KubeDirector's, but for the options that are given."""

    def __init__(self, /, **options: Any) -> None:
        chosen = KUBEDIRECTOR | values.keys(options, "options", KUBEDIRECTOR)
        self.roles, self.role_marker, self.members, self.member_marker = (
            Pointer(expression, option) for option, expression in chosen.items()
        )

    def status_in(self, document: Any) -> Document:
        """The document itself, or the status of a whole resource. Its `spec` has roles too, which are left alone."""
        if not isinstance(document, dict):
            fix = "read it with from_json or from_yaml first" if isinstance(document, str) else "give one status"
            raise InputError("status", f"{values.shown(document)} is not a mapping; {fix}")
        status = document.get("status")
        if status is None or self.roles.find(document) is not None:
            return document
        if isinstance(status, dict):
            return status
        if "kind" in document or "apiVersion" in document:
            raise InputError("status", f"{values.shown(status)} is not a mapping; write key: value pairs")
        return document

    def all_members(self, document: Any) -> Iterator[Document]:
        for role in self.roles.mappings(self.status_in(document)):
            yield from self.members.mappings(role)


def text_at(holder: Document, key: str) -> str | None:
    """A field that KubeDirector declares as a string. YAML reads some names as numbers."""
    value = holder.get(key)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (bool, list, dict)):
        raise Fault(holder, f".{key}", f"{values.shown(value)} is not text; write a string, or leave it out")
    return str(value)
