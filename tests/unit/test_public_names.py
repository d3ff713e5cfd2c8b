"""Public names are only ever added to. tests/formats/public-names.yml lists them all; never remove one there."""

import re

import pytest
import yaml

from ansible_collections.quorate.cluster.plugins.module_utils.providers.registry import PROVIDERS
from ansible_collections.quorate.cluster.plugins.module_utils.services.registry import SERVICES
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.hooks import HOOKS
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import schema
from ansible_collections.quorate.cluster.plugins.plugin_utils.watch import request as watch
from support import manual, reference
from support.checkout import ROOT
from support.public import plugin_names, result_keys

LISTED = yaml.safe_load((ROOT / "tests/formats/public-names.yml").read_text())
MANUAL = "\n".join(page.read_text() for page in manual.ALL_PAGES)
CODE = "\n".join(path.read_text() for path in (ROOT / "plugins").rglob("*.py"))
KEYS = {
    "host": schema.HOST,
    "group": schema.GROUP,
    "instance": schema.INSTANCE,
    "request": schema.REQUEST,
    "flavor": schema.FLAVOR,
    "quota": schema.QUOTA,
    "quorate_hooks": HOOKS,
    "quorate_provider": PROVIDERS,
    "quorate_watch": watch.KEYS,
    **{f"service {name}": service.KEYS for name, service in SERVICES.items()},
}


def undocumented(names):
    return [name for name in names if not re.search(rf"\b{name}\b", MANUAL)]


@pytest.mark.parametrize("kind", reference.KINDS)
def test_plugins_with_their_options_and_returns(kind):
    assert plugin_names(kind) == LISTED[kind]
    assert undocumented(LISTED[kind]) == []


def test_roles_with_their_variables_and_playbooks():
    assert {role: sorted(reference.role_variables(role)) for role in reference.ROLES} == LISTED["role"]
    assert sorted(path.stem for path in (ROOT / "playbooks").glob("[!_]*.yml")) == LISTED["playbook"]
    assert undocumented(LISTED["playbook"]) == []


def test_variables():
    of_roles = {name for names in LISTED["role"].values() for name in names} - {"quorate_job", "master_job"}
    assert of_roles <= set(LISTED["variables"])
    names = [*LISTED["variables"], *LISTED["inventory groups"]]
    assert undocumented(names) == []
    sources = CODE + "".join(path.read_text() for path in ROOT.glob("roles/*/tasks/*.yml"))
    assert [name for name in names if not re.search(rf'\b{name}\b|"{name.removeprefix("quorate_")}"', sources)] == []


def test_keys_of_input():
    assert {name: sorted(keys) for name, keys in KEYS.items()} == LISTED["input keys"]
    assert undocumented(key for keys in KEYS.values() for key in keys) == []


def test_keys_of_results(tmp_path):
    assert result_keys(tmp_path) == LISTED["result keys"]
