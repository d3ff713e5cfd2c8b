"""The watcher as a program: in the foreground, or as a service."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import signal
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress

from .. import files, values
from ..errors import InputError, QuorateError
from . import launch
from .runs import Runs, report_of
from .schedule import MOST_RUNS
from .watcher import Watcher

_MOST_INTERVAL = 60


def read_interval(value: object, path: str) -> float:
    interval = values.number(value, path, least=1)
    if interval > _MOST_INTERVAL:
        raise InputError(path, f"{interval:g} is too long, as status would miss the watcher; write at most 60")
    return interval


def read_words(value: object, path: str) -> list[str]:
    """A list, or a line as for a shell."""
    if isinstance(value, list):
        return [values.text(word, path) for word in value]
    try:
        return shlex.split(values.text(value, path))
    except ValueError as error:
        raise InputError(path, f"{str(error).lower()}; write a list of words") from None


def settings_here(
    options: Sequence[str], check: bool, interval: object = launch.INTERVAL, timeout: object = launch.TIMEOUT
) -> launch.Settings:
    """For runs from this process's folder, with its environment."""
    beside = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])
    if not (program := shutil.which("ansible-playbook", path=beside)):
        raise QuorateError("ansible-playbook is not on PATH; activate the environment that has it")
    return {
        "version": launch.VERSION,
        "folder": os.getcwd(),
        "command": [os.path.abspath(program), *options],
        "inventory": [],
        "extra_vars": [],
        "environment": dict(os.environ),
        "check": check,
        "interval": read_interval(interval, "interval"),
        "timeout": values.number(timeout, "timeout", least=1),
    }


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        description="Probe a cluster every second, and run quorate.cluster.heal on a change and on a timer.",
        epilog="All other options, such as -i, go to ansible-playbook.",
        allow_abbrev=False,
    )
    parser.add_argument("-C", "--check", action="store_true", help="only log what heal would do")
    parser.add_argument("--interval", default=launch.INTERVAL, help="seconds between runs while nothing changes")
    parser.add_argument("--run-timeout", default=launch.TIMEOUT, help="seconds after which a run is ended")
    parser.add_argument("--settings", help=argparse.SUPPRESS)
    parser.add_argument("--once", action="store_true", help=argparse.SUPPRESS)
    given, options = parser.parse_known_args(arguments)
    stop = _Stop()
    try:
        if not given.settings:
            _watch(settings_here(options, given.check, given.interval, given.run_timeout), stop)
        elif given.once:
            return _heal_once(given.settings, stop)
        else:
            _watch(launch.load(given.settings), stop)
    except QuorateError as error:
        sys.stderr.write(f"{error}\n")
        return 2
    return 0


class _Stop:
    def __init__(self) -> None:
        self.is_asked = False
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._ask)

    def _ask(self, *_signal: object) -> None:
        self.is_asked = True


def _watch(settings: launch.Settings, stop: _Stop) -> None:
    if runtime := os.environ.get("RUNTIME_DIRECTORY"):
        # Connections of its own, as they end with the service, and a person's run may be in the middle of a step.
        settings["environment"]["ANSIBLE_SSH_CONTROL_PATH_DIR"] = runtime
    with closing(Watcher(settings, _say)) as watcher, closing(Runs(settings, _say)) as runs:
        _tell_systemd("READY=1")
        told = ("", time.monotonic())
        while not stop.is_asked:
            wake = watcher.round(runs.starts())
            runs.collect()
            if wake and not stop.is_asked:
                runs.start(wake)
            if watcher.status != told[0] or time.monotonic() > told[1] + 10:
                told = (watcher.status, time.monotonic())
                _tell_systemd(f"WATCHDOG=1\nSTATUS={' '.join(watcher.status.split())[:2000]}")


def _heal_once(path: str, stop: _Stop) -> int:
    """For the rulebook. Its source cannot see the runs, so locks bound their number."""
    settings = launch.load(path)
    deadline = time.monotonic() + settings["interval"]  # by then another event has come
    with ExitStack() as held:
        while not any(_take(held, f"{path}.{number}.lock") for number in range(MOST_RUNS)):
            if stop.is_asked or time.monotonic() > deadline:
                raise QuorateError(f"{MOST_RUNS} runs of heal are still at work, so this one is left to the next event")
            time.sleep(0.2)
        run = held.enter_context(closing(launch.start_heal(settings)))
        while (code := run.poll()) is None:
            if stop.is_asked or not os.path.exists(path):  # the source removes it when it ends
                run.end()
            time.sleep(0.2)
        _say("\n".join(report_of(run)))
        return code


def _take(held: ExitStack, lock: str) -> bool:
    try:
        held.enter_context(files.locked(lock, 0))
    except files.LockTimeout:
        return False
    return True


def _say(text: str) -> None:
    """A log that is full or closed must not end the watcher."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{text}\n".encode(errors="replace"))


def _tell_systemd(message: str) -> None:
    """sd_notify(3)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(errors="replace"), "\0" + address[1:] if address[0] == "@" else address)
