import subprocess
import sys

import pytest

from support import playbook
from support.checkout import ROOT


@pytest.mark.parametrize(
    ("scenario", "words"), [("instances", "evacuate: nothing to do"), ("master", "n3 took over from n1")]
)
def test_scenario(tmp_path, scenario, words):
    environment = {
        **playbook.environment(tmp_path),
        "ARTIFACT_FILE": str(tmp_path / "artifact.json"),
        "MOLECULE_GLOB": "tests/molecule/*/molecule.yml",
        "MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path / "molecule"),
    }
    command = [sys.executable, "-m", "molecule", "test", "--scenario-name", scenario]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert words in done.stdout + done.stderr
