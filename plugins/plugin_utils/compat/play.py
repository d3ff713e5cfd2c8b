"""Refuses the ways of running a play in which a job would see only part of the cluster."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import InputError, Refusal
from ..config.identity import awx_slice
from ..config.variables import Variables
from .action import Action


class AnsiblePlay:
    """The `engine.job.Play` of a task."""

    def __init__(self, action: Action) -> None:
        self._action = action
        self.variables = action.variables
        self.transport = action.transport
        self._hosts = set(self.variables.raw["ansible_play_hosts_all"])

    def variables_of(self, host: str) -> Variables:
        return self._action.variables_of(host)

    def members(self, group: str) -> list[str]:
        return self.variables.members(group)

    def require(self, group: str) -> list[str]:
        return check_play(self._action.play, self.variables, group)

    def has(self, host: str) -> bool:
        return host in self._hosts


def check_play(play: Any, variables: Variables, group: str) -> list[str]:
    """Return the members of the inventory group, all of which this play runs on in step."""
    absent = sorted(set(variables.members(group)) - set(variables.raw["ansible_play_hosts_all"]))
    if absent and variables.raw.get("ansible_limit"):
        raise Refusal("--limit hides hosts from the job, which must see them all; name hosts in quorate_target instead")
    if awx_slice(variables):
        raise Refusal(
            "job slices hide hosts from the job, which must see them all; set the template's slicing to 1. "
            "If it is 1, rename the workflow: one that has its template's name looks like slicing"
        )
    if any(str(batch) not in ("0", "100%") for batch in play.serial or ()):
        raise Refusal("serial hides hosts from the job, which must see them all; remove it from the play")
    if str(play.strategy).endswith(("free", "host_pinned")):
        raise Refusal(f"strategy {play.strategy} lets hosts run ahead of each other; use strategy: linear")
    members = required_members(variables, group)
    if absent:
        raise Refusal(f"the play leaves out {', '.join(absent)}; write hosts: {group}:localhost")
    return members


def required_members(variables: Variables, group: str) -> list[str]:
    members = variables.members(group)
    if not members:
        raise InputError("inventory", f"the group {group} is missing or empty; put your hosts in it, and check -i")
    return members
