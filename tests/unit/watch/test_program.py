"""The watcher as a process, with real ports. A script stands in for ansible-playbook; the lab has the real one."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from ansible_collections.quorate.cluster.plugins.module_utils.watch import launch
from ansible_collections.quorate.cluster.plugins.module_utils.watch.probe import Target
from ansible_collections.quorate.cluster.plugins.module_utils.watch.runs import Runs
from ansible_collections.quorate.cluster.plugins.module_utils.watch.schedule import Wake
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.liveness import state_of
from support.checkout import ROOT
from support.servers import wait_until

PROGRAM = [sys.executable, "-I", ROOT / "extensions/watcher.py"]
PLAYBOOK = """#!/bin/sh
case "$*" in
  *_watch_targets) cp listing.json "$QUORATE_WATCHER_RESULT" ;;
  *) echo "$$ $*" >>runs; if [ -e hang ]; then exec sleep 600; fi; cp result.json "$QUORATE_WATCHER_RESULT" ;;
esac
"""


def settings_in(folder, **changed):
    (folder / "playbook").write_text(PLAYBOOK)
    (folder / "playbook").chmod(0o755)
    (folder / "runs").touch()
    (folder / "result.json").write_text(json.dumps({"summary": ["all is well"], "changed": False}))
    settings = {**json.loads((ROOT / "tests/formats/watcher-1.json").read_text()), "folder": str(folder), **changed}
    (folder / "settings.json").write_text(json.dumps({**settings, "command": [f"{folder}/playbook"]}))
    return launch.load(folder / "settings.json")


def list_targets(folder, *listeners):
    targets = [[f"h{number}", *one.getsockname()] for number, one in enumerate(listeners, 1)]
    (folder / "draft").write_text(json.dumps({"version": 1, "targets": targets, "unprobed": {}}))
    (folder / "draft").rename(folder / "listing.json")


def runs_in(folder):
    return [int(line.split()[0]) for line in (folder / "runs").read_text().splitlines()]


@contextmanager
def watcher(folder):
    log = folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen([*PROGRAM, "--settings", folder / "settings.json"], stdout=output, stderr=output)
    try:
        yield lambda words: wait_until(lambda: words in log.read_text(), words)
    finally:
        process.terminate()
        assert process.wait(60) == 0, log.read_text()


def test_a_change_wakes_beside_a_hung_run_and_a_stop_ends_both(tmp_path):
    settings_in(tmp_path, extra_vars=[{"password": "hush"}], check=True)
    (tmp_path / "hang").touch()
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    list_targets(tmp_path, listener)
    with watcher(tmp_path) as await_log:
        wait_until(lambda: runs_in(tmp_path), "the first run")
        listener.close()
        await_log(f"h1 port {port} is closed: running heal --check")
        wait_until(lambda: len(runs_in(tmp_path)) == 2, "a second run")
        words = (tmp_path / "runs").read_text().split()
        variables = Path(words[2].removeprefix("--extra-vars=@"))
        assert "hush" in variables.read_text() and variables.parent.stat().st_mode & 0o077 == 0
        assert words[3:5] == ["quorate.cluster.heal", "--check"]
    assert [state_of(pid) for pid in runs_in(tmp_path)] == ["ended"] * 2 and not variables.parent.exists()


def test_it_follows_the_inventory_and_keeps_its_targets_while_that_is_broken(tmp_path):
    settings_in(tmp_path, interval=1)
    with watcher(tmp_path) as await_log, socket.create_server(("127.0.0.1", 0)) as listener:
        await_log("Cannot read the inventory: cp: ")
        await_log("heal exited 0")
        list_targets(tmp_path, listener)
        await_log("Probing 1 port")
        (tmp_path / "listing.json").write_text(json.dumps({"version": 1, "error": "a bad edit"}))
        await_log("Cannot read the inventory: a bad edit")
        assert len(runs_in(tmp_path)) > 2 and (tmp_path / "log").read_text().count("all is well") == 1
        listener.close()
        await_log("is closed: running heal")


def test_the_youngest_run_makes_room_and_an_overdue_one_is_ended(tmp_path):
    (tmp_path / "hang").touch()
    said, wake = [], Wake("change", {Target("h1", "127.0.0.1", 22): "silent"})
    runs = Runs(settings := settings_in(tmp_path), said.append)

    def start(count):
        runs.start(wake)
        wait_until(lambda: len(runs_in(tmp_path)) == count, "the run")

    def at_work():
        runs.collect()
        return [state_of(pid) == "running" for pid in runs_in(tmp_path)]

    for count in (1, 2, 3, 4):
        start(count)
    wait_until(lambda: at_work() == [True, True, False, True], "the third to end")
    settings["timeout"] = 1
    start(5)
    wait_until(lambda: at_work() == [True, True, False, False, False], "the fifth to be overdue")
    runs.close()
    assert sum(line.startswith("heal was ended") for line in said) == 5


def test_the_rulebooks_runs_are_bounded_and_end_with_its_source(tmp_path):
    settings_in(tmp_path, interval=1)
    (tmp_path / "hang").touch()
    once = [*PROGRAM, "--settings", tmp_path / "settings.json", "--once"]
    three = [subprocess.Popen(once, stdout=subprocess.DEVNULL) for _run in range(3)]
    wait_until(lambda: len(runs_in(tmp_path)) == 3, "three runs")
    fourth = subprocess.run(once, capture_output=True, text=True)
    (tmp_path / "settings.json").unlink()
    assert all(process.wait(60) for process in three)
    assert fourth.returncode and "still at work" in fourth.stderr
    assert [state_of(pid) for pid in runs_in(tmp_path)] == ["ended"] * 3


def test_settings_of_a_newer_release_are_refused(tmp_path):
    (tmp_path / "settings.json").write_text('{"version": 2}')
    done = subprocess.run([*PROGRAM, "--settings", tmp_path / "settings.json"], capture_output=True, text=True)
    assert done.returncode == 2 and "upgrade the collection" in done.stderr
