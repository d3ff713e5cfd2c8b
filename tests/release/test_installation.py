"""The README, word for word, in a new environment."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from local_host import LocalHost
from support import manual
from support.checkout import ROOT

WHEELS = Path(sys.prefix) / "wheels"
INSTALL, EXAMPLE, _ON_REAL_HOSTS = manual.blocks(manual.README, "sh")
PREPARE, FROM_GIT = INSTALL.splitlines()
FROM_PACKAGE = re.search(r"the second line is `(.*?)`", manual.README.read_text())[1]
SHIPPED = {"changelogs", "docs", "extensions", "meta", "playbooks", "plugins", "roles"}
SHIPPED |= {"CHANGELOG.rst", "LICENSE", "README.md", "bindep.txt", "requirements.txt"}
LEFTOVERS = (".cache/x", "plugins/filter/__pycache__/x.pyc", "plugins/.x.swp", "tests/output/x", "old.tar.gz", "x.db")


def shell(script, folder, home):
    """As a user who has only Python, and gets pip's files from the folder that `make test` fills."""
    environment = {
        "HOME": str(home),
        "ANSIBLE_REMOTE_TMP": str(home / "tmp"),  # or it would use the home in /etc/passwd, which may not exist
        "PATH": f"{Path(sys.base_prefix) / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "LC_ALL": "C.UTF-8",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": WHEELS.as_uri(),
        "PIP_NO_COMPILE": "0",  # pip reads this as the value of --compile
    }
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """A repository of the working tree, with what working in it leaves behind."""
    folder = tmp_path / "checkout"
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: (ROOT / name).is_file(), listing.splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    shell("git init -q; git add .; git -c user.name=x -c user.email=x@example.org commit -qm x", folder, tmp_path)
    for name in LEFTOVERS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def test_both_ways_of_installing_run_the_example(checkout, tmp_path):
    assert WHEELS.is_dir(), "run this through `make test`, which downloads the wheels"
    shell(PREPARE, checkout, tmp_path)
    for way, command in (("git", FROM_GIT), ("package", FROM_PACKAGE)):
        home, empty = tmp_path / way, tmp_path / way / "empty"
        empty.mkdir(parents=True)
        hosts = {name: LocalHost(empty) for name in ("one", "two", "three")}
        for name, host in hosts.items():
            host.state_dir = empty / name
        try:
            said = shell(f". .venv/bin/activate\n{command}\ncd {empty}\n{EXAMPLE}", checkout, home)
            assert "place: done" in said and re.search(r"migrate web-\d from one", said), said
            assert [len(host.running()) for host in hosts.values()] == [0, 1, 1]
        finally:
            for host in hosts.values():
                host.crash()

    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    with tarfile.open(checkout / f"quorate-cluster-{version}.tar.gz") as package:
        packed = {member.name for member in package if not member.isdir()}
    tracked = shell("git ls-files", checkout, tmp_path).splitlines()
    wanted = {name for name in tracked if name.partition("/")[0] in SHIPPED and "/." not in name}
    assert packed == {*wanted, "MANIFEST.json", "FILES.json"}
