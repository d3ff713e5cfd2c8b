"""The public plugins and roles, as ansible-doc finds them."""

from functools import cache

import yaml
from ansible.plugins import loader
from ansible.utils.plugin_docs import get_plugin_docs

from .checkout import ROOT

PREFIX = "quorate.cluster."
_FILES = {"filter": "filter/*.yml", "module": "modules/*.py", "lookup": "lookup/*.py", "inventory": "inventory/*.py"}
KINDS = tuple(_FILES)
ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())


def names(kind):
    return sorted(path.stem for path in (ROOT / "plugins").glob(_FILES[kind]) if not path.name.startswith("_"))


@cache
def described(kind, name):
    plugins = getattr(loader, f"{kind}_loader")
    doc, examples, returns, _ = get_plugin_docs(PREFIX + name, kind, plugins, loader.fragment_loader, False)
    options = [found for name, option in doc["options"].items() for found in (name, *option.get("aliases", ()))]
    return {"options": options, "examples": yaml.safe_load(str(examples)), "returns": returns or {}}


def role_variables(role):
    specification = yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())
    entries = specification["argument_specs"].values()
    return [name for entry in entries for name, option in entry.get("options", {}).items() if "aliases" not in option]
