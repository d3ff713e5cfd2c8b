"""What a call to a host packs, imports and compiles, since each costs time on every host."""

import base64
import json
import shutil
import subprocess
import sys

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.providers.registry import PROVIDERS, provider_class
from support.checkout import ROOT

# Runs a module from a zip file, as Ansible does, and then lists each time that one of the files was compiled.
PROGRAM = """
import os, runpy, sys
archive, module = sys.argv.pop(1), sys.argv.pop(1)
log = os.fdopen(os.dup(2), "w", buffering=1)  # the look runs in a child, which has no stderr
sys.addaudithook(lambda event, details: event == "compile" and print(details[1], file=log))
sys.path.insert(0, archive)
runpy.run_module(f"plugins.modules.{module}", run_name="__main__")
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("payload")
    for part in ("modules", "module_utils"):
        shutil.copytree(ROOT / "plugins" / part, folder / "plugins" / part, ignore=shutil.ignore_patterns("*.pyc"))
    for package in ("plugins", "plugins/modules", "plugins/module_utils"):
        (folder / package / "__init__.py").touch()
    return shutil.make_archive(folder / "payload", "zip", folder, "plugins")


def look(archive, provider, state_dir):
    """The reply, and the files of module_utils that were compiled."""
    request = {"name": "h1", "state_dir": str(state_dir), "provider": provider}
    request["settings"] = {"uri": f"qemu+unix:///system?socket={state_dir}/no-socket"}
    arguments = json.dumps({"ANSIBLE_MODULE_ARGS": {"request": json.dumps(request)}})
    command = [sys.executable, "-E", "-c", PROGRAM, archive, provider_class(provider).MODULE]
    done = subprocess.run(command, input=arguments, capture_output=True, text=True, check=True)
    compiled = [name.partition("/module_utils/")[2] for name in done.stderr.splitlines() if name.startswith(archive)]
    return json.loads(base64.b64decode(json.loads(done.stdout)["reply"])), compiled


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_look_compiles_only_its_own_provider_and_each_file_once(archive, tmp_path, provider):
    reply, compiled = look(archive, provider, tmp_path)
    ours = [name for name in compiled if name.startswith(("host/", "providers/"))]
    assert reply["observation"] or "libvirt" in reply["error"]
    assert len(ours) == len(set(ours))
    assert {name.split("/")[1] for name in ours if name.count("/") > 1} == {provider}
    assert not [name for name in ours if "migrate" in name or "lifecycle" in name]
    assert list(tmp_path.iterdir()) == []
