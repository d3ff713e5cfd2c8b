"""Two clones of one repository are one inventory, and names on record stay valid."""

import subprocess

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.config.checkout import remote_of
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.identity import inventory_names, name_on_record
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.owners import owners_in


def git(folder, *arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "-C", folder, *arguments]
    subprocess.run(command, check=True, capture_output=True)


def repository(folder):
    folder.mkdir()
    git(folder, "init")
    for message in (f"Begin {folder.name}", "Go on"):
        git(folder, "commit", "--allow-empty", "-m", message)
    return folder


def clone(origin, name, *options, url=None):
    git(origin.parent, "clone", *options, origin.as_uri(), name)
    if url:
        git(origin.parent / name, "remote", "set-url", "origin", url)
    return origin.parent / name


def names(folder, file="prod.yml", **variables):
    return inventory_names(Variables({"inventory_file": str(folder / file), **variables}))


@pytest.fixture
def origin(tmp_path):
    return repository(tmp_path / "infra")


def are_one(*folders):
    return all(name_on_record(names(b), {names(a).name: []}) == names(a).name for a in folders for b in folders)


def test_clones_of_a_folder_are_one_inventory(origin):
    assert are_one(origin, clone(origin, "mine"), clone(origin, "ci", "--depth", "1"))


def test_clones_from_a_server_are_one_inventory_even_if_shallow(origin):
    whole = clone(origin, "mine", url="git@example.org:ops/infra.git")
    shallow = clone(origin, "ci", "--depth", "1", url="https://ci:secret@example.org/ops/infra")
    assert are_one(whole, shallow) and are_one(whole, origin)
    assert names(shallow).name == "example.org/ops/infra//prod.yml"


def test_another_file_or_repository_is_another_inventory(origin):
    recorded = {names(origin).name: ["web"]}
    for other in (names(origin, "test.yml"), names(repository(origin.parent / "other"))):
        assert name_on_record(other, recorded, ["web"]) == other.name != names(origin).name


def test_a_name_by_the_folder_stays_valid(origin):
    mine = names(clone(origin, "mine", url="git@example.org:ops/infra.git"))
    assert name_on_record(mine, {"mine/prod.yml": [], "infra/prod.yml": []}) == "mine/prod.yml"
    assert name_on_record(mine, {"infra/prod.yml": []}) == "infra/prod.yml"


def test_a_name_by_an_unknown_folder_is_taken_only_with_all_its_instances(origin):
    recorded, ours = {"theirs/prod.yml": ["db", "web"]}, names(origin)
    assert name_on_record(ours, recorded, ["db", "new", "web"]) == "theirs/prod.yml"
    assert name_on_record(ours, recorded, ["web"]) == name_on_record(ours, {"theirs/prod.yml": []}) == ours.name


def test_a_given_name_is_never_traded(origin):
    assert name_on_record(names(origin, quorate_inventory="east"), {"infra/prod.yml": ["web"]}, ["web"]) == "east"


def test_without_git_the_folder_names_it(origin, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert names(origin).name == "infra/prod.yml"


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.org:ops/infra.git",
        "ssh://git@example.org:2222/ops/infra.git",
        "https://user:se/c@ret@example.org/ops/infra/",
        "https://example.org/ops/infra.git?token=secret",
    ],
)
def test_a_remote_is_spelt_one_way_with_no_secret(url):
    assert remote_of(url) == "example.org/ops/infra"


def test_the_owners_in_a_ledger():
    tables = {
        "hosts": {"h1": {"declared": [["east", {}]]}},
        "instances": {"web": {"inventory": "west"}, "adopted": {"inventory": None}, "damaged": 7},
    }
    assert owners_in(tables) == {"east": [], "west": ["web"]}
