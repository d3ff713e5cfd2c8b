"""All of an image's build that needs no container."""

import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from support.awx import EXAMPLES
from support.checkout import ROOT
from support.playbook import BIN, environment

BUILDER = Path(sys.executable).parent / "ansible-builder"


def test_ansible_builder_accepts_the_definition_and_finds_the_requirements(tmp_path):
    def call(*command, cwd=tmp_path):
        env = environment(tmp_path) | {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "installed")}
        done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    call(BIN / "ansible-galaxy", "collection", "build", ROOT)
    next(tmp_path.glob("quorate-cluster-*.tar.gz")).rename(tmp_path / "quorate-cluster.tar.gz")
    shutil.copy(EXAMPLES / "execution-environment.yml", tmp_path)
    call(BUILDER, "create")
    assert "FROM" in next((tmp_path / "context").glob("*file")).read_text()

    build = tmp_path / "context" / "_build"
    call(BIN / "ansible-galaxy", "collection", "install", "--offline", "-r", "requirements.yml", cwd=build)
    needs = yaml.safe_load(call(BUILDER, "introspect", "--user-bindep", build / "bindep.txt", tmp_path / "installed"))
    for package in ("jmespath", "netaddr", "numpy"):
        assert package in str(needs["python"])
    for package in ("openssh-clients", "fence-agents-ipmilan"):
        assert package in str(needs["system"])
