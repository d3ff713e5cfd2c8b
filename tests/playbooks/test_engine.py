"""The job's process under ansible-playbook: what it prints, and that it ends with the playbook."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import ansible_runner
import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger.ledger import LEASE_SECONDS
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.cluster import Cluster, instance
from support.playbook import BIN, Run, environment


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path, quorate_instances=[instance("web", count=3, home="h1")]) as cluster:
        yield cluster


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_what_a_person_and_a_program_get(cluster):
    command = [BIN / "ansible-playbook", "-i", cluster.inventory(), "quorate.cluster.place"]
    env = environment(cluster.folder) | {"ANSIBLE_STDOUT_CALLBACK": "plain_json"}
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["_run"]["quorate"]["complete"] and "place: done" in done.stderr

    drained = cluster.play("drain", target="h1").succeeded()
    assert len([line for line in drained.output.splitlines() if line.strip()]) <= 50
    assert cluster.play("drain", target="h2,h3").failed().output.count("web-1: No valid host") == 1

    # In the user's own play, with fewer forks than hosts, and with a fence that localhost cannot work out.
    cluster.vars["quorate_fence"] = {"agent": "fence_ipmilan", "options": {"ip": "{{ bmc }}"}}
    check = {"ansible.builtin.assert": {"that": "quorate.job == 'restore' and quorate.plan.assignments | length == 3"}}
    own = {"hosts": "quorate_hosts:localhost", "gather_facts": False, "roles": ["quorate.cluster.restore"]}
    (cluster.folder / "own.yml").write_text(json.dumps([own | {"tasks": [check]}]))
    cluster.play(cluster.folder / "own.yml", "--forks", "1", target="h1").succeeded()
    assert set(cluster.where().values()) == {"h1"}


class Stalled:
    """A cluster on whose first host the first call with orders hangs, until `go_on`."""

    def __init__(self, cluster, tmp):
        self.cluster, self.tmp, self._flag = cluster, tmp, cluster.folder / "stall"
        self._flag.touch()
        python = Path(cluster.host_vars["h1"]["ansible_python_interpreter"])
        is_claimed = f"[ -e {cluster.hosts['h1'].state_dir}/stamp.json ]"
        stall = f"while {is_claimed} && [ -e {self._flag} ]; do touch {self._flag}.ed; sleep 0.2; done"
        python.write_text(python.read_text().replace("\n", f"\n{stall}\n", 1))

    def await_step(self):
        until(self._flag.with_suffix(".ed").exists)
        (socket,) = self.tmp.glob("quorate-*/socket")
        assert socket.parent.stat().st_mode & 0o777 == 0o700 and self.holds_lease()

    def go_on(self):
        self._flag.unlink()

    def holds_lease(self):
        with connect({"quorate_ledger": str(self.cluster.ledger)}) as ledger:
            lease = ledger.lease()
        return bool(lease and not lease.expired)

    def processes(self):
        """All that have this run's environment, bar its instances."""
        found = []
        for entry in Path("/proc").glob("[0-9]*/environ"):
            try:
                variables = entry.read_bytes().split(b"\0")
            except OSError:
                continue
            if f"TMPDIR={self.tmp}".encode() in variables and not any(b"QUORATE_INSTANCE" in one for one in variables):
                found.append(int(entry.parent.name))
        return found


@pytest.fixture
def stalled(cluster, tmp_path_factory):
    return Stalled(cluster, tmp_path_factory.mktemp("t"))


def start(stalled):
    cluster = stalled.cluster
    return Run("place", cluster.inventory(), folder=cluster.folder, env={"TMPDIR": str(stalled.tmp)})


def leaves_nothing(stalled):
    until(lambda: not list(stalled.tmp.glob("quorate-*")), 15)
    stalled.go_on()
    until(lambda: not stalled.processes(), 20)
    stalled.cluster.play("place", lease_wait=20).succeeded()
    assert len(stalled.cluster.where()) == 3


@pytest.mark.parametrize(("kill", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)])
def test_nothing_outlives_a_playbook_that_is_ended(stalled, kill, number):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits it as ignored
    run = start(stalled)
    stalled.await_step()
    kill(run.process.pid, number)
    leaves_nothing(stalled)
    assert run.wait().code


def test_nothing_outlives_a_job_that_ansible_runner_cancels(stalled):
    cluster = stalled.cluster
    runner = ansible_runner.run(
        private_data_dir=str(cluster.folder),
        playbook="quorate.cluster.place",
        inventory=str(cluster.inventory()),
        envvars=environment(cluster.folder) | {"TMPDIR": str(stalled.tmp)},
        cancel_callback=(cluster.folder / "stall.ed").exists,
        settings={"pexpect_timeout": 0.2},
        quiet=True,
    )
    assert runner.status == "canceled"
    leaves_nothing(stalled)


def test_a_long_step_shows_progress_and_a_stopped_playbook_loses_its_lease(stalled):
    run = start(stalled)
    stalled.await_step()
    until(lambda: "Still at work on h1 after 10 s: create web-1" in run.output, 15)
    os.kill(run.process.pid, signal.SIGSTOP)
    try:
        until(lambda: not (stalled.holds_lease() or list(stalled.tmp.glob("quorate-*"))), LEASE_SECONDS + 3)
        stalled.go_on()
    finally:
        os.kill(run.process.pid, signal.SIGCONT)
    outcome = run.wait().failed("place: not finished", "process has ended")
    assert outcome.artifact["changed"] and not stalled.processes()
