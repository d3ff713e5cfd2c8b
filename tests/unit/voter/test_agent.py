"""The voter on a real disk, with real shell lines."""

import base64
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.services.command import Command
from ansible_collections.quorate.cluster.plugins.module_utils.voter.agent import handle
from ansible_collections.quorate.cluster.plugins.module_utils.voter.record import Promise, Record
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.archive import guard_settings, pack
from ansible_collections.quorate.cluster.plugins.plugin_utils.master.settings import read_masters, read_voter
from support.checkout import ROOT
from support.servers import free_ports, wait_until
from support.voters import Voters

HOSTS = ("n1", "n2", "n3")
SAMPLE = json.loads((ROOT / "tests/formats/vote-1.json").read_text())


class Cluster(Voters):
    """Enrolled, with n1 recorded as the master."""

    def __init__(self, folder):
        super().__init__(folder)
        self.commands = self.vars["quorate_master"]["commands"]
        for host in HOSTS:
            self.send(host, op="enrol", record=Record("default", HOSTS, "n1", 1, seen=1).to_json())

    def settings(self, host):
        variables = {
            name: Variables({**self.vars, **self.host_vars[name], "inventory_hostname": name}) for name in HOSTS
        }
        voters = {name: read_voter(its) for name, its in variables.items()}
        return guard_settings(read_masters(variables[host])["db"], voters)

    def send(self, host, **order):
        return handle(self.settings(host), order)

    def order(self, host, op, epoch, candidate="n2", **more):
        return self.send(host, op=op, promise=Promise(epoch, candidate, HOSTS, "run").to_json(), followers=[], **more)

    def guard(self, host, *arguments):
        self.send(host, op="install_guard", archive=base64.b64encode(pack(self.settings(host))).decode())
        return subprocess.run([self.state(host) / "guard", *arguments], capture_output=True, text=True)


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


def test_the_frozen_record_opens():
    record = Record.from_json(SAMPLE)
    assert record.answer() == {"master": "db2", "epoch": 3, "promised": 4}
    assert record.to_json() == SAMPLE


@pytest.mark.parametrize(
    ("content", "words", "replaceable"),
    [
        ("", "is damaged", True),
        ("[]", "is damaged", True),
        (json.dumps({**SAMPLE, "epoch": "3"}), "is damaged", True),
        (json.dumps({**SAMPLE, "seen": 3}), "is damaged", True),
        (json.dumps({**SAMPLE, "voters": []}), "is damaged", True),
        (json.dumps({"format": 2}), "newer than this release", False),
        (json.dumps({**SAMPLE, "cluster": "other"}), 'the cluster "other"', False),
    ],
)
def test_an_unfit_record_casts_no_vote_and_is_never_lost(cluster, content, words, replaceable):
    (cluster.state("n1") / "vote.json").write_text(content)
    status = cluster.send("n1", op="look")
    assert status["record"] is None and words in status["fault"]
    assert words in cluster.order("n1", "promise", 9)["failed"]
    assert ("record" in cluster.send("n1", op="enrol", record=SAMPLE)) == replaceable
    assert (cluster.state("n1") / ("vote.json.damaged" if replaceable else "vote.json")).read_text() == content


def test_the_frozen_last_position_opens_and_is_kept_with_its_age(cluster):
    stored = json.loads((ROOT / "tests/formats/last-seen-1.json").read_text())
    (cluster.state("n1") / "last-seen.json").write_text(json.dumps({**stored, "time": time.time() - 600}))
    kept = cluster.send("n1", op="look")["last_seen"]
    assert 600 <= kept["age"] < 900
    assert cluster.send("n2", op="remember", seen=kept["seen"]) == {}
    written = json.loads((cluster.state("n2") / "last-seen.json").read_text())
    assert {**written, "time": stored["time"]} == stored and cluster.send("n2", op="look")["last_seen"]["age"] < 300


@pytest.mark.parametrize(("content", "votes"), [("{", True), ('{"format": 1}', True), ('{"format": 2}', False)])
def test_a_damaged_last_position_is_replaced_and_a_newer_one_refused(cluster, content, votes):
    path = cluster.state("n1") / "last-seen.json"
    path.write_text(content)
    status = cluster.send("n1", op="look")
    assert not status.get("last_seen") and bool(status["record"]) == votes
    reply = cluster.send("n1", op="remember", seen={"epoch": 1})
    assert ("newer than this release" in reply.get("failed", "")) == (path.read_text() == content) != votes


def test_a_look_that_hangs_ends_at_its_deadline(cluster):
    record = cluster.state("n1") / "vote.json"
    record.unlink()
    os.mkfifo(record)  # opening it waits, as on a mount that hangs
    assert "no answer within 0.2 s" in handle(cluster.settings("n1"), {"op": "look"}, 0.2)["degraded"]
    assert handle(cluster.settings("n2"), {"op": "look"}, 60)["record"]["master"] == "n1"


def test_a_serving_line_that_cannot_be_run_is_no_answer(cluster):
    cluster.commands["serving"] = "no-such-program"
    status = cluster.send("n1", op="look")
    assert status["unsure"] and "exited 127" in status["unfit"]


def test_outdated_orders_are_refused(cluster):
    assert "record" in cluster.order("n2", "promise", 3)
    assert "has seen epoch 3" in cluster.order("n2", "promise", 3)["refused"]
    assert "has seen epoch 3" in cluster.order("n2", "promote", 2)["refused"]
    assert "rebooted" in cluster.order("n2", "promote", 3, boot="an earlier one")["refused"]
    assert cluster.serving() == []


def test_a_stop_writes_its_epoch(cluster):
    cluster.order("n1", "stop", 3)
    assert "has seen epoch 3" in cluster.order("n1", "promote", 2, "n1")["refused"]


def test_a_killed_runs_promotion_keeps_the_lock_until_it_ends(cluster):
    begun, go = cluster.folder / "begun", cluster.folder / "go"
    cluster.commands["promote"] = (
        f"touch {begun}; until [ -e {go} ]; do sleep 0.05; done; {cluster.commands['promote']}"
    )
    run = multiprocessing.get_context("fork").Process(target=cluster.order, args=("n2", "promote", 2))
    run.start()
    wait_until(begun.exists, "the promotion to begin")
    os.kill(run.pid, signal.SIGKILL)
    assert subprocess.run(["flock", "--nonblock", cluster.state("n2") / "lock", "true"]).returncode == 1
    go.touch()
    assert cluster.order("n2", "stop", 3, "n3")["stopped"]
    assert cluster.serving() == []
    run.join()


@pytest.mark.parametrize(
    ("op", "commands", "words"),
    [
        ("promote", {"promote": "echo no disk >&2; exit 3"}, "the promote command exited 3 (no disk)"),
        ("promote", {"promote": "sleep 60"}, "did not end within 1 s"),
        ("promote", {"promote": True}, "still says no"),
        ("stop", {"serving": True}, "still says yes"),
        ("stop", {"serving": "no-such-program"}, "the serving command exited 127"),
    ],
)
def test_commands_that_fail(cluster, op, commands, words):
    cluster.commands.update(commands)
    cluster.vars["quorate_step_timeout"] = 1
    assert words in cluster.order("n1", op, 2)["failed"]


@pytest.mark.parametrize(
    ("printed", "position"), [(" 42 ", (0, 42)), ("2 7", (2, 7)), ("1.25", (0, 1.25)), ("soon", None), ("", None)]
)
def test_positions(cluster, printed, position):
    cluster.write("n2", "position", printed)
    assert cluster.send("n2", op="look")["position"] == position


def test_a_failing_disk_under_the_service_takes_no_vote_away(cluster, monkeypatch):
    monkeypatch.setattr(Command, "look", lambda self: os.listdir(cluster.folder / "pg_wal"))
    status = cluster.send("n1", op="look")
    assert status["record"]["master"] == "n1" and "pg_wal" in status["unfit"]


def test_only_a_connection_shows_a_master_on_loopback_to_be_alive(cluster):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        endpoints = [("127.0.0.1", port), ("127.0.0.1", *free_ports(1))]
        reply = cluster.send("n2", op="reach", endpoints=endpoints, silent=["n1"])
    assert reply == {"open": [f"127.0.0.1 port {port}"], "closed": [], "unknown": []}


class TestGuard:
    def test_it_starts_the_master_alone(self, cluster):
        assert [cluster.guard(host).returncode for host in HOSTS] == [0, 1, 1]
        assert cluster.serving() == ["n1"]
        assert {path.name for path in Path(cluster.folder, "n2").iterdir()} == {"bmc", "position", "state"}

    def test_it_waits_for_a_majority_and_for_an_open_promise(self, cluster):
        cluster.order("n2", "promise", 2)
        assert (done := cluster.guard("n1")).returncode == 75 and "unfinished" in done.stderr
        for host in ("n2", "n3"):
            cluster.host_vars[host]["quorate_voter"] = {"ask": "exit 255"}
        assert (done := cluster.guard("n1")).returncode == 75 and "named only by n1" in done.stderr
        assert cluster.serving() == []

    def test_a_replaced_master_stays_down(self, cluster):
        cluster.order("n3", "settle", 2)
        assert (done := cluster.guard("n1")).returncode == 1 and "n2 replaced it" in done.stderr
        assert cluster.serving() == []

    def test_check_lets_a_job_start_the_service_until_it_is_stopped(self, cluster):
        assert cluster.guard("n2", "check").returncode == 1
        cluster.commands["promote"] = f"{cluster.state('n2')}/guard check && {cluster.commands['promote']}"
        cluster.order("n2", "promote", 2)
        assert cluster.serving() == ["n2"]
        cluster.order("n2", "stop", 3, "n3")
        assert cluster.guard("n2", "check").returncode == 1
