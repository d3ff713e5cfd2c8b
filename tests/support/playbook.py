"""Runs ansible-playbook as a user would, and keeps its output and artifact."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .checkout import COLLECTIONS

# ANSIBLE_BIN names the folder of another ansible-core, to run the same stories on it.
BIN = Path(os.environ.get("ANSIBLE_BIN") or Path(sys.executable).parent)


@dataclass
class Outcome:
    code: int
    output: str
    artifact: dict

    @property
    def unplaced(self):
        return {entry["instance"]: entry["reason"] for entry in self.artifact["plan"]["unplaced"]}

    @property
    def findings(self):
        return {(one["kind"], one["subject"]) for one in self.artifact["findings"]}

    def succeeded(self):
        assert self.code == 0, self.output
        return self

    def failed(self, *words):
        assert self.code != 0, self.output
        assert "Traceback" not in self.output, self.output
        for word in words:
            assert word in self.output, f"{word!r} is not in:\n{self.output}"
        return self


def environment(folder):
    """Ansible's settings for a run that keeps its own files under `folder`."""
    return {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "LC_ALL": "C.UTF-8",
        "XDG_STATE_HOME": f"{folder}/state",
        "ANSIBLE_HOME": f"{folder}/ansible",
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).parent / "callback_plugins"),
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_INTERNAL_POLL_INTERVAL": "0.01",  # by default Ansible spins, and tests share few cores
        "ANSIBLE_NOCOLOR": "true",
    }


class Run:
    """A playbook that runs in the background. `playbook` is a job's name, or a file. `prefix` wraps the command."""

    def __init__(self, playbook, inventory, *arguments, folder, variables=None, prefix=(), env=None):
        scratch = Path(tempfile.mkdtemp(prefix="run-", dir=folder))
        self._log, self._artifact = scratch / "output", scratch / "artifact.json"
        (scratch / "variables.json").write_text(json.dumps(variables or {}))
        extra = ["-e", f"@{scratch}/variables.json"] if variables else []
        name = str(playbook) if str(playbook).endswith(".yml") else f"quorate.cluster.{playbook}"
        command = [BIN / "ansible-playbook", "-i", inventory, name, *extra, *arguments]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, *map(str, command)],
                env={**environment(folder), "ARTIFACT_FILE": str(self._artifact), **(env or {})},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait(self, timeout=600):
        try:
            code = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise AssertionError(f"the playbook did not end within {timeout} s:\n{self.output}") from None
        stats = json.loads(self._artifact.read_text()) if self._artifact.exists() else {}
        return Outcome(code, self.output, stats.get("quorate", {}))


def run(playbook, inventory, *arguments, **options):
    return Run(playbook, inventory, *arguments, **options).wait()
