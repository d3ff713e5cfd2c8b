"""Instances that are real commands."""

import json
import subprocess
from pathlib import Path

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.providers.process.group import launch
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.load_history import busy_between
from support.agent import Agent, new_guest


@pytest.fixture
def hosts(tmp_path):
    agents = [Agent(name, tmp_path / name) for name in ("h1", "h2")]
    yield agents
    for agent in agents:
        for guest in agent.observe()["guests"]:
            agent.do("delete", guest, timeout=0.1)


def create(host, script="exec sleep 60", name="web", **instance):
    guest = new_guest(name)
    instance = {"vcpus": 2, "memory_mb": 256, "spec": {"command": ["sh", "-c", script]}, **instance}
    host.do("create", guest, instance=instance, mark={"name": name}, start=True)
    return guest


def is_alive(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_guest_has_the_sizes_asked_for_and_its_names_stay_text(hosts, tmp_path):
    name = "{{ a }} $(b) 'é'"
    script = f'echo "$QUORATE_INSTANCE on $QUORATE_HOST" >{tmp_path}/said; exec sleep 60'
    seen = hosts[0].seen(create(hosts[0], script, name, disk_gb=5, storage="nfs", address="192.0.2.9"))
    expected = {
        "state": "running",
        "vcpus": 2,
        "memory_mb": 256,
        "disk_gb": 5,
        "storage": "nfs",
        "mark": {"name": name},
    }
    assert {key: seen[key] for key in expected} == expected
    assert seen["addresses"] == ["192.0.2.9"]
    assert (tmp_path / "said").read_text() == f"{name} on h1\n"
    assert hosts[1].observe()["guests"] == []


def test_a_second_create_or_start_runs_no_second_copy(hosts, tmp_path):
    guest = create(hosts[0], f"echo >>{tmp_path}/starts; exec sleep 60")
    hosts[0].do("create", guest, instance={"spec": {"command": "sleep 60"}}, start=True)
    hosts[0].do("start", guest)
    assert (tmp_path / "starts").read_text() == "\n"


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"command": ["sh", "-c", "echo no such port; exit 3"]}, "ended at once; it printed: no such port"),
        ({"command": ["/no/such/program"]}, "/no/such/program"),
        ({}, "spec.command: the process provider needs one"),
    ],
)
def test_a_command_that_cannot_run_fails_its_create_and_leaves_nothing(hosts, tmp_path, spec, words):
    assert words in hosts[0].attempt("create", new_guest("web"), instance={"spec": spec}, start=True)["error"]
    assert list(tmp_path.glob("h1/guests/*")) == []


@pytest.mark.parametrize("script", ["sleep 60 & echo $! >PID; wait", "(trap '' TERM; exec sleep 60) & echo $! >PID"])
def test_a_stop_ends_the_whole_group(hosts, tmp_path, script):
    guest = create(hosts[0], script.replace("PID", str(tmp_path / "pid")))
    pid = (tmp_path / "pid").read_text()
    assert is_alive(pid)
    hosts[0].do("stop", guest, timeout=0.2)
    assert not is_alive(pid)
    assert hosts[0].seen(guest)["state"] == "stopped"


def test_a_stranger_that_got_the_same_pid_is_left_alone(hosts, tmp_path):
    guest = create(hosts[0])
    path = tmp_path / "h1" / "guests" / f"{guest['uuid']}.json"
    record = json.loads(path.read_text())
    hosts[0].do("stop", guest)
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as stranger:
        try:
            record["group"]["pid"] = stranger.pid
            path.write_text(json.dumps(record))
            assert hosts[0].seen(guest)["state"] == "stopped"
            hosts[0].do("delete", guest)
            assert stranger.poll() is None
        finally:
            stranger.kill()


def test_a_command_whose_pid_was_not_recorded_never_runs(tmp_path):
    groups = []

    def full_disk(group):
        groups.append(group)
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        launch(["touch", str(tmp_path / "ran")], {}, "uuid", str(tmp_path / "log"), full_disk)
    assert not groups[0].survives_its_start()
    assert not (tmp_path / "ran").exists()


def test_a_move_stops_the_command_and_starts_it_on_the_target(hosts, tmp_path):
    source, target = hosts
    guest = create(source, f"echo $QUORATE_HOST >>{tmp_path}/starts; exec sleep 60")
    before = source.seen(guest)
    assert "runs on h1" in source.attempt("release", guest, disks=True)["error"]
    target.do("receive", guest, cargo=before["cargo"], definition=before["definition"])
    source.do("send", guest, target={"name": "h2"})
    assert source.seen(guest)["state"] == "stopped"
    target.do("arrive", guest, definition=before["definition"], mark=before["mark"], start=True)
    source.do("release", guest, disks=True)
    assert (source.seen(guest), target.seen(guest)) == (None, before)
    assert (tmp_path / "starts").read_text() == "h1\nh2\n"


def test_only_a_rebuild_restarts_the_command(hosts, tmp_path):
    host, starts = hosts[0], tmp_path / "starts"
    guest = create(host, f"echo old >>{starts}; exec sleep 60", disk_gb=2)
    host.do("resize", guest, instance={"vcpus": 4, "disk_gb": 3}, mark={})
    assert "never shrinks" in host.attempt("resize", guest, instance={"disk_gb": 1}, mark={})["error"]
    spec = {"command": ["sh", "-c", f"echo new >>{starts}; exec sleep 60"]}
    host.do("mark", guest, mark={"instance": {"spec": spec}})
    assert starts.read_text() == "old\n"
    host.do("rebuild", guest, instance={"image": "v2"}, mark={})
    seen = host.seen(guest)
    assert (seen["state"], seen["vcpus"], seen["memory_mb"], seen["disk_gb"]) == ("running", 4, 256, 3)
    assert starts.read_text() == "old\nnew\n"


def test_cpu_times_tell_a_busy_guest_from_an_idle_one(hosts):
    host = hosts[0]
    busy, idle = create(host, "while :; do :; done", "busy"), create(host, name="idle")
    first = host.look(cpu_times={"since": None, "seconds": 0})["cpu_times"]
    second = host.look(cpu_times={"since": first[busy["uuid"]]["clock"], "seconds": 0.3})["cpu_times"]
    assert second[busy["uuid"]]["clock"] >= first[busy["uuid"]]["clock"] + 0.3
    loads = [busy_between(first[guest["uuid"]], second[guest["uuid"]]) for guest in (busy, idle)]
    assert loads[0] > 0.4 and loads[1] < 0.2


def test_a_kill_is_told_even_if_its_order_then_fails(hosts, tmp_path):
    assert hosts[0].do("stop", create(hosts[0], name="polite")) == {}
    guest = create(hosts[0], f"mkdir {tmp_path}/once || exit; trap '' TERM; exec sleep 60")
    result = hosts[0].attempt("rebuild", guest, timeout=0.2, instance={"image": "v2"}, mark={})
    assert "ended at once" in result["error"]
    assert result["details"]["notes"] == ["web did not end within 0.2 s, and was killed on h1."]
