"""The manual's links lead somewhere, the names in it exist, and the real readers take its YAML."""

import re

import pytest
import yaml

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.coordinate_entries import read_entries
from ansible_collections.quorate.cluster.plugins.plugin_utils.instances import declared, options
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.settings import read_masters
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from ansible_collections.quorate.cluster.plugins.plugin_utils.prepare.declared import read_pools
from ansible_collections.quorate.cluster.plugins.plugin_utils.state import connect, etcd
from support import manual, reference
from support.checkout import ROOT

NAMES = yaml.safe_load((ROOT / "tests/formats/public-names.yml").read_text())
# A block may use these without declaring them.
CONTEXT = {"inventory_hostname": "kvm1", "quorate_flavors": {"small": {"vcpus": 1, "memory": "1GiB"}}}
EXAMPLES = {
    **{
        f"{page.relative_to(ROOT)}:{number}": yaml.safe_load(text)
        for page in manual.ALL_PAGES
        for number, text in enumerate(manual.blocks(page, "yaml"), 1)
    },
    **{
        f"{kind}:{name}": reference.described(kind, name)["examples"]
        for kind in reference.KINDS
        for name in reference.names(kind)
    },
}
each_page = pytest.mark.parametrize(
    "page", [*manual.ALL_PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: str(page.relative_to(ROOT))
)


def prose(page):
    return manual.FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_names_and_files_exist(page):
    text = page.read_text()
    plugins = {name for kind in reference.KINDS for name in reference.names(kind)}
    assert set(re.findall(r"quorate\.cluster\.([a-z_]+)", text)) <= {*plugins, *reference.ROLES}
    for path in re.findall(r"(?<![\w/])tests/[\w/.-]*\w", text):
        assert (ROOT / path).exists()


def test_the_architecture_names_real_files_and_every_package():
    text, plugins = (ROOT / "docs/architecture.md").read_text(), ROOT / "plugins"
    for path in re.findall(r"`([\w/]+\.py)`", text):
        assert (ROOT / path).exists() or list(plugins.rglob(path)), path
    for path, name in re.findall(r"`([\w/]+)\.([A-Z]\w+)`", text):
        assert f"class {name}" in next(plugins.rglob(f"{path}.py")).read_text()
    assert [
        found.parent for found in plugins.glob("*_utils/*/__init__.py") if f"{found.parent.name}`" not in text
    ] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in manual.PAGES} <= {path for path, _ in links(manual.README)}


def test_the_page_of_jobs_lists_every_playbook():
    first_cells = re.findall(r"^\| \[(.*?)\]", (ROOT / "docs/jobs.md").read_text(), re.MULTILINE)
    playbooks = {path.stem for path in (ROOT / "playbooks").glob("[a-z]*.yml")}
    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == playbooks


def test_refusals_are_on_one_page():
    assert [page.name for page in manual.PAGES if "refusals" in anchors(page)] == ["refusals.md"]


def check_variables(given, folder):
    assert {name for name in given if name.startswith("quorate_")} <= set(NAMES["variables"])
    variables = Variables({**CONTEXT, **given, "playbook_dir": str(folder)})
    for path in given.get("quorate_hooks", {}).values():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).touch()
    options.read_options(variables)
    declared.read_host(variables, declared.read_cluster(variables, [variables]).provider)
    read_pools(given.get("quorate_pools"), "quorate_pools", {})
    connect.locate(variables)
    etcd._settings(variables)
    read_masters(variables)


def check_task(task):
    """Also a play. Those that need no other machine are run by tests/playbooks/test_reference.py."""
    assert {"name", "hosts"} & task.keys()
    for key, arguments in task.items():
        if key.startswith(reference.PREFIX):
            assert set(arguments or ()) <= set(reference.described("module", key.rpartition(".")[2])["options"])
    for inner in task.get("tasks", ()):
        check_task(inner)


def check(example, folder):
    if isinstance(example, str):
        name, arguments = re.search(r"quorate\.cluster\.(\w+)\((.*)\)", example).groups()
        assert set(re.findall(r"(\w+)=", arguments)) <= set(reference.described("filter", name)["options"])
    elif isinstance(example, list) and "Node" in example[0]:
        read_entries(example, "example")
    elif isinstance(example, list):
        for task in example:
            check_task(task)
    elif "plugin" in example:
        assert set(example) <= set(reference.described("inventory", "instances")["options"])
    elif "waves" in example:
        assert example.keys() == api.plan_placement({"hosts": {"h": {"vcpus": 1, "memory_mb": 1}}}, []).keys()
    elif example.keys() <= {"all", *NAMES["inventory groups"]}:
        for group in example.values():
            for own in group["hosts"].values():
                check_variables({**group.get("vars", {}), **(own or {})}, folder)
    else:
        assert all(name.startswith(("quorate_", "ansible_")) for name in example), "this test does not know the kind"
        check_variables(example, folder)


@pytest.mark.parametrize("place", EXAMPLES)
def test_the_example_is_sound(place, tmp_path):
    check(EXAMPLES[place], tmp_path)


@pytest.mark.parametrize(
    "example",
    [
        {"quorate_hosts": {"hosts": {"a": {"quorate_host": {"memory": "8 gigs"}}}}},
        {"quorate_instance_list": []},
        [{"name": "A task", "quorate.cluster.server_group": {"polcy": "affinity"}}],
    ],
)
def test_a_wrong_example_would_be_noticed(example, tmp_path):
    with pytest.raises((AssertionError, InputError)):
        check(example, tmp_path)
