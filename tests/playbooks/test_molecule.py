import shutil
import subprocess
import sys

import pytest

from support import manual, playbook
from support.checkout import ROOT


def molecule(folder, project, *arguments, **variables):
    environment = {
        **playbook.environment(folder),
        "ARTIFACT_FILE": str(folder / "artifact.json"),
        "MOLECULE_EPHEMERAL_DIRECTORY": str(folder / "molecule"),
        **variables,
    }
    command = [sys.executable, "-m", "molecule", "test", *arguments]
    done = subprocess.run(
        command, cwd=project, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("scenario", "words"), [("instances", "evacuate: nothing to do"), ("master", "n3 took over from n1")]
)
def test_scenario(tmp_path, scenario, words):
    assert words in molecule(tmp_path, ROOT, "-s", scenario, MOLECULE_GLOB="tests/molecule/*/molecule.yml")


def test_the_manuals_rehearsal(tmp_path):
    project = shutil.copytree(ROOT / "docs/examples/molecule", tmp_path / "project")
    with (project / "molecule/default/verify.yml").open("a") as verify:
        verify.writelines(manual.blocks(ROOT / "docs/molecule.md", "yaml"))
    assert "from kvm1 to kvm3" in molecule(tmp_path, project)
    assert not (tmp_path / "molecule/cluster").exists()
