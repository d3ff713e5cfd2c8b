"""How this ansible-playbook was started, for runs that should be started in the same way."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Any

from ansible import constants, context
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.splitter import parse_kv

from .boundary import plain

_PROMPTS = {"ask_pass": "--ask-pass", "become_ask_pass": "--ask-become-pass", "ask_vault_pass": "--ask-vault-pass"}
# Each option, with the setting that is its default.
_OPTIONS = {
    "remote_user": ("--user", "DEFAULT_REMOTE_USER"),
    "connection": ("--connection", "DEFAULT_TRANSPORT"),
    "timeout": ("--timeout", ""),
    "forks": ("--forks", "DEFAULT_FORKS"),
    "private_key_file": ("--private-key", "DEFAULT_PRIVATE_KEY_FILE"),
    "become_method": ("--become-method", "DEFAULT_BECOME_METHOD"),
    "become_user": ("--become-user", ""),
    "connection_password_file": ("--connection-password-file", "CONNECTION_PASSWORD_FILE"),
    "become_password_file": ("--become-password-file", "BECOME_PASSWORD_FILE"),
    **{
        f"{its}_args": (f"--{its.replace('_', '-')}-args", "")
        for its in ("ssh_common", "ssh_extra", "sftp_extra", "scp_extra")
    },
}


def program() -> str:
    return os.path.abspath(sys.argv[0]) if "ansible-playbook" in os.path.basename(sys.argv[0]) else "ansible-playbook"


def options() -> list[str]:
    """Those that say how to log in and to open the vault. What ansible.cfg sets is left to it."""
    given = context.CLIARGS
    found = [
        f"{option}={given[key]}"
        for key, (option, setting) in _OPTIONS.items()
        if given.get(key) not in (None, "", getattr(constants, setting, None))
    ]
    found += ["--become"] if given.get("become") and not constants.DEFAULT_BECOME else []
    found += [f"--vault-id={one}" for one in given.get("vault_ids", ())]
    return found + [f"--vault-password-file={one}" for one in given.get("vault_password_files", ())]


def prompts() -> list[str]:
    """The options for which somebody has typed a password."""
    given = context.CLIARGS
    asked = [f"--vault-id {one}" for one in given.get("vault_ids", ()) if one.rpartition("@")[2].startswith("prompt")]
    return [option for key, option in _PROMPTS.items() if given.get(key)] + asked


def extra_vars() -> Iterator[Any]:
    """Each -e: "@file" as it is, and the others as mappings, with their Jinja left in."""
    for entry in filter(None, context.CLIARGS.get("extra_vars", ())):
        if entry.startswith("@"):
            yield str(entry)
        else:
            yield plain(DataLoader().load(entry) if entry[0] in "[{" else parse_kv(entry), "-e")


def ssh_arguments(variables: Any) -> str:
    """What Ansible passes to ssh for a host, of the three settings that may hold a ProxyJump."""
    found = []
    for name in ("ssh_args", "ssh_common_args", "ssh_extra_args"):
        configured = constants.config.get_config_value(name, plugin_type="connection", plugin_name=_ssh_plugin())
        found.append(variables.get(f"ansible_{name}") or context.CLIARGS.get(name) or configured or "")
    return " ".join(map(str, found))


def _ssh_plugin() -> str:
    """Its settings are known only once it has been loaded."""
    from ansible.plugins.loader import connection_loader

    return connection_loader.get("ssh", class_only=True)._load_name
