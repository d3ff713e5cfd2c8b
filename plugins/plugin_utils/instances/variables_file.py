"""Writes requests and groups as a person would type them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import yaml

from ...module_utils.host.protocol import Keys

_UNITS = {"memory_mb": ("memory", 1), "disk_gb": ("disk", 1024), "size_gb": ("size", 1024)}  # each in MiB


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow)

    def represent_text(self, text: str) -> yaml.Node:
        """Ansible would take it for a template."""
        is_unsafe = any(mark in text for mark in ("{{", "{%", "{#"))
        return self.represent_scalar("!unsafe", text, style="'") if is_unsafe else self.represent_str(text)


_Dumper.add_representer(str, _Dumper.represent_text)


def text_of(instances: Mapping[str, Keys], groups: Mapping[str, Keys]) -> str:
    variables = {"quorate_groups": dict(groups)} if groups else {}
    variables["quorate_instances"] = {name: _as_typed(request) for name, request in instances.items()}
    options: Keys = {"default_flow_style": None, "sort_keys": False, "allow_unicode": True, "width": 120}
    return str(yaml.dump(variables, Dumper=_Dumper, explicit_start=True, **options))


def _as_typed(request: Keys) -> Keys:
    typed = _with_units(request)
    if disks := [_with_units(disk) for disk in request.get("spec", {}).get("disks", ())]:
        typed["spec"] = {**typed["spec"], "disks": [disk["size"] if list(disk) == ["size"] else disk for disk in disks]}
    return typed


def _with_units(keys: Keys) -> Keys:
    typed = {}
    for key, value in keys.items():
        if key in _UNITS:
            mib = value * _UNITS[key][1]
            typed[_UNITS[key][0]] = f"{mib}MiB" if mib % 1024 else f"{mib // 1024}GiB"
        else:
            typed[key] = value
    return typed
