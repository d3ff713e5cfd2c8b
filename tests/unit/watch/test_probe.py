"""The probe against real sockets and a real sshd, on loopback."""

import os
import socket
import time
from contextlib import contextmanager

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.watch import probe as probing
from ansible_collections.quorate.cluster.plugins.module_utils.watch.probe import Target, probe
from support.servers import free_ports, wait_until
from support.sshd import sshd


def target_of(listener):
    return Target("host", *listener.getsockname()[:2])


@contextmanager
def silent_port():
    """The kernel drops what comes for a listener whose queue is full."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        yield listener


def test_open_closed_and_silent_are_told_apart_and_no_socket_is_left():
    with socket.create_server(("127.0.0.1", 0)) as listener, silent_port() as silent:
        states = {target_of(listener): "open", Target("b", "127.0.0.1", *free_ports(1)): "closed"}
        states[target_of(silent)] = "silent"
        descriptors = len(os.listdir("/proc/self/fd"))
        assert probe(states) == states
        assert len(os.listdir("/proc/self/fd")) == descriptors


def test_nothing_is_accepted_on_many_addresses():
    listeners = [socket.create_server((f"127.0.1.{number}", 0)) for number in range(1, 121)]
    assert set(probe([target_of(one) for one in listeners]).values()) == {"open"}
    time.sleep(0.3)  # a delayed ACK would have come by now
    for listener in listeners:
        with listener, pytest.raises(BlockingIOError):
            listener.setblocking(False)
            listener.accept()


def test_sshd_logs_nothing(tmp_path):
    def connections():
        return (tmp_path / "sshd.log").read_text().count("Connection closed by 127.0.0.1")

    with sshd(tmp_path) as login:
        target = Target("host", "127.0.0.1", login["ansible_port"])
        wait_until(lambda: connections() == 1, "sshd to log the whole handshake that showed it listening")
        before = (tmp_path / "sshd.log").read_text()
        assert [probe([target]) for _round in range(30)] == [{target: "open"}] * 30
        time.sleep(0.3)
        assert (tmp_path / "sshd.log").read_text() == before


@pytest.mark.parametrize(("was_silent", "state"), [(False, "open"), (True, "silent")])
def test_one_lost_packet_is_no_silence(monkeypatch, was_silent, state):
    send, sent = probing._Attempts.send, []

    def lose_the_first(attempts, targets):
        send(attempts, targets if sent else [])
        sent.append(targets)

    monkeypatch.setattr(probing._Attempts, "send", lose_the_first)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        target = target_of(listener)
        assert probe([target], [target] if was_silent else []) == {target: state}
