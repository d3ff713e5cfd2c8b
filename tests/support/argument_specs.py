"""Writes the options of the roles' argument specs from the table of variables: `make specs`.

A role's own description, above its options, is written by hand and is kept.
"""

import textwrap

import yaml

from ansible_collections.quorate.cluster.plugins.module_utils import values
from ansible_collections.quorate.cluster.plugins.plugin_utils.config import table
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variable import Scope, ledger_address, names

from .checkout import ROOT

SHARED_ROLE = "quorate"  # it describes the inventory's variables for all jobs on instances
ROLES = (*table.JOBS, SHARED_ROLE)

_TOP, _OPTIONS = "argument_specs:", "    options:"
_WITH_ALIASES = "--- # noqa: schema[role-arg-spec]\n# Ansible takes aliases here, but the linter's schema lacks them."
_JOB = {"description": "The job to run. The role of each job sets it.", "type": "str"}
# Ansible's own checks of numbers and truth values refuse what a survey leaves empty, so those are `raw`.
_TYPES = {
    names: {"type": "list", "elements": "str"},
    values.text: {"type": "str"},
    ledger_address: {"type": "str"},
}


def path_of(role):
    return ROOT / "roles" / role / "meta/argument_specs.yml"


def text_of(role):
    """Ansible works out each option of `main` on every host, also on a localhost that lacks what a fence is made from.

    So the inventory's variables have an entry of their own. As aliases they can still be a role's parameters.
    """
    read = table.read_by("place" if role == SHARED_ROLE else role)
    main = {one.name: _option(one, role) for one in read if one.scope is Scope.RUN}
    inventory = {one.name: _option(one, role) for one in read if one.scope is not Scope.RUN}
    if role == SHARED_ROLE:
        main = {"quorate_job": _JOB}
    first_line, rest = "---", ""
    if role not in table.INSTANCE_JOBS:
        pointer = "Not a variable itself. Its aliases are described under the entry point C(inventory)."
        main["from_the_inventory"] = {"description": pointer, "type": "raw", "aliases": list(inventory)}
        entry = {"short_description": "The inventory's variables", "description": "Only a description, with no tasks."}
        first_line = _WITH_ALIASES
        rest = _indented({"inventory": {**entry, "options": inventory}}, 2)
    by_hand = path_of(role).read_text().partition(_OPTIONS)[0].partition(_TOP)[2]
    return (
        f"{first_line}\n{_TOP}{by_hand}{_OPTIONS}  # from here on written by `make specs`\n{_indented(main, 6)}{rest}"
    )


def _option(variable, role):
    default = variable.default
    if variable is table.STEP_TIMEOUT and role in table.MASTER_JOBS:
        default = table.MASTER_STEP_TIMEOUT
    if variable is table.PROBE_PEERS and role == "verify":
        default = table.VERIFY_PEERS
    description = variable.description_in.get(role, variable.description)
    if default in (None, []):
        return {"description": description, **_TYPES.get(variable.reader, {"type": "raw"})}
    return {"description": description, "type": "raw", "default": default}


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, indentless=False)


def _indented(value, spaces):
    return textwrap.indent(yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=100), " " * spaces)


if __name__ == "__main__":
    for name in ROLES:
        path_of(name).write_text(text_of(name))
