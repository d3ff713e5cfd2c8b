import os
import subprocess
import sys
import time

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils import deadline
from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.host import agent
from ansible_collections.quorate.cluster.plugins.module_utils.providers.process.provider import ProcessProvider
from support.checkout import ROOT

TOKEN = {"number": 1, "nonce": "n"}
UUID = "00000000-0000-4000-8000-000000000001"


def test_work_that_ends_in_time_gives_its_result_or_its_error():
    def refuse():
        raise InputError("here", "is wrong")

    assert deadline.within(30, lambda: {"answer": 42}) == {"answer": 42}
    with pytest.raises(QuorateError, match="here: is wrong"):
        deadline.within(30, refuse)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        deadline.within(30, lambda: 1 / 0)
    with pytest.raises(QuorateError, match="has died"):
        deadline.within(30, lambda: os._exit(1))


def test_late_work_is_ended_and_leaves_its_progress():
    def hang():
        deadline.allow(0.1, os.getpid())
        time.sleep(600)

    with pytest.raises(deadline.Overdue) as late:
        deadline.within(30, hang)
    assert os.waitpid(late.value.progress, 0)[1] == 9


def test_a_program_that_late_work_leaves_behind_does_not_hold_the_connection():
    program = """if True:
        import subprocess, sys
        from plugins.module_utils import deadline
        try:
            deadline.within(0.5, lambda: subprocess.run(["cat"], stdin=int(sys.argv[1])))
        except deadline.Overdue:
            print("late")"""
    reader, writer = os.pipe()
    done = subprocess.run(
        [sys.executable, "-c", program, str(reader)], cwd=ROOT, pass_fds=[reader], capture_output=True, timeout=30
    )
    os.close(writer)
    assert done.stdout == b"late\n"


class Hanging(ProcessProvider):
    def observe(self):
        time.sleep(600)

    def mark(self, order):
        pass

    @staticmethod
    def find_stall(request):
        return "the test hangs"


def test_a_look_that_hangs_after_its_orders_keeps_their_results_and_names_the_cause(tmp_path):
    request = {"name": "h1", "state_dir": str(tmp_path), "provider": "p", "cluster": "c", "ledger": "l", "token": TOKEN}
    claim = agent.handle(request, {"p": lambda: ProcessProvider})
    request |= {"boot": claim["boot"], "orders": [{"op": "mark", "uuid": UUID, "name": "a"}], "observe_timeout": 1}
    reply = agent.handle_in_time(request, {"p": lambda: Hanging})
    assert reply["error"] == "the test hangs, so the look did not end within 1 s"
    assert [result["ok"] for result in reply["results"]] == [True] and not reply["observation"]
