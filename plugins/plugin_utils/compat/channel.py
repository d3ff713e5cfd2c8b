"""Runs a command on any host through Ansible's connection and become plugins, also outside a task."""

from __future__ import annotations

import hashlib
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import become_loader, connection_loader

from ...module_utils import values
from ...module_utils.errors import InputError
from ..config.variables import Variables
from .action import KEEPALIVE
from .variables import AnsibleVariables


def host_settings(variables: Variables, host: str) -> Variables:
    """The host's inventory variables. Plain settings, which have no hostvars, speak for the host themselves."""
    hostvars = variables.raw.get("hostvars")
    if hostvars is None:
        return variables
    return AnsibleVariables(hostvars[host] if host in hostvars else {})  # noqa: SIM401 (hostvars.get gives an undefined)


class Channel:
    def __init__(self, host: str, user: str | None, settings: Variables) -> None:
        self._host = host
        self._user = user
        self._settings = settings
        self._connection: Any = None

    def run(self, command: str, stdin: str) -> tuple[str, str]:
        """The command's output and its complaints. A host that cannot be reached gives only a complaint."""
        try:
            return self._run(command, stdin)
        except AnsibleError as error:
            return "", error.message

    def _run(self, command: str, stdin: str) -> tuple[str, str]:
        connection = self._connection = self._connection or self._connect()
        if connection.become:
            command = connection.become.build_become_command(command, connection._shell)
        _code, output, complaint = connection.exec_command(command, in_data=stdin.encode(), sudoable=True)
        return output.decode(errors="replace"), complaint.decode(errors="replace")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connect(self) -> Any:
        context = PlayContext()
        context.remote_addr = self._settings.get("ansible_host", self._host)
        connection = self._load(connection_loader, "ansible_connection", "ssh", context, None)
        options = {"ansible_host": self._host} | self._options("connection", connection)
        if self._user:
            options |= {"ansible_user": self._user, "ansible_ssh_user": self._user}
        connection.set_options(var_options=options)
        if connection.transport == "ssh":
            self._keep_alive(connection)
        if values.flag(self._settings.get("ansible_become", False), "ansible_become"):
            become = self._load(become_loader, "ansible_become_method", constants.DEFAULT_BECOME_METHOD)
            become.set_options(var_options=self._options("become", become))
            connection.set_become_plugin(become)
        return connection

    def _load(self, loader: Any, variable: str, default: str, *arguments: Any) -> Any:
        name = self._settings.get(variable, default)
        plugin = loader.get(name, *arguments)
        if plugin is None:
            raise InputError(f"{variable} of {self._host}", f"there is no plugin {values.shown(name)}; correct it")
        return plugin

    def _options(self, kind: str, plugin: Any) -> dict[str, Any]:
        names = constants.config.get_plugin_vars(kind, plugin._load_name)
        return {name: value for name in names if (value := self._settings.get(name)) is not None}

    def _keep_alive(self, connection: Any) -> None:
        """Use a shared connection of our own, because one that a task has opened may lack the keepalive."""
        connection.set_option("ssh_extra_args", f"{connection.get_option('ssh_extra_args') or ''} {KEEPALIVE}")
        names = ("host", "port", "remote_user", "private_key_file", "ssh_args", "ssh_common_args", "ssh_extra_args")
        digest = hashlib.sha256(repr([connection.get_option(name) for name in names]).encode()).hexdigest()
        if not connection.get_option("control_path"):
            connection.set_option("control_path", f"%(directory)s/{digest[:10]}")
