"""The stamp, tokens and locks of a host."""

import base64
import json
import shutil
import subprocess
import sys
import threading

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.files import locked
from support.agent import Agent, new_guest, token
from support.checkout import COLLECTIONS, ROOT

STOPPED = {"instance": {"vcpus": 1, "memory_mb": 64, "spec": {"command": ["sleep", "60"]}}, "mark": {}, "start": False}


@pytest.fixture
def host(tmp_path):
    return Agent("h1", tmp_path / "state")


def test_a_look_writes_nothing(host, tmp_path):
    reply = host.look(probe=[f"path:{tmp_path}", f"path:{tmp_path}/missing"])
    assert (reply["stamp"], reply["busy"], reply["refused"], reply["error"]) == (None, None, None, None)
    assert reply["observation"]["host"]["offers"] == [f"path:{tmp_path}"]
    assert list(tmp_path.iterdir()) == []


def test_a_host_keeps_its_id_from_claim_to_claim(host):
    first = host.claim()["stamp"]
    second = host.claim(token=token(2), known_tokens=[token(1)], name="renamed")["stamp"]
    assert second == {"cluster": "c", "ledger": "l", "host_id": first["host_id"], "token": token(2)}


@pytest.mark.parametrize(
    ("claim", "cause", "adopt_lifts_it"),
    [
        ({"cluster": "other", "token": token(6), "known_tokens": [token(5)]}, "other_ledger", False),
        ({"ledger": "other", "token": token(6), "known_tokens": [token(5)]}, "other_ledger", True),
        ({"token": token(4), "known_tokens": [token(5)]}, "newer_token", False),
        ({"token": token(6), "known_tokens": [token(5, "twin")]}, "foreign_token", True),
        ({"token": token(5, "twin")}, "foreign_token", True),
    ],
)
def test_a_refused_claim_leaves_the_stamp(host, claim, cause, adopt_lifts_it):
    stamp = host.claim(token=token(5))["stamp"]
    reply = host.claim(**claim)
    assert (reply["refused"]["cause"], reply["stamp"], reply["observation"]) == (cause, stamp, None)
    assert "adopt" in reply["refused"]["message"]
    adopted = host.claim(**claim, adopt=True)
    assert (adopted["refused"] is None) == adopt_lifts_it
    assert adopted["stamp"]["token"] == (claim["token"] if adopt_lifts_it else token(5))


def test_orders_are_refused_after_a_newer_token_or_a_reboot(host):
    order = {"op": "create", **new_guest("a"), **STOPPED}
    host.claim()
    assert host.call(boot="an earlier boot", orders=[order])["refused"]["cause"] == "rebooted"
    host.call(token=token(2), known_tokens=[token(1)])
    reply = host.call(boot=host.boot, orders=[order])
    assert reply["refused"]["cause"] == "newer_token"
    assert [result["ok"] for result in reply["results"]] == [False]
    assert host.observe()["guests"] == []


def test_a_claim_overtakes_a_running_step_and_the_next_order_is_refused(host, tmp_path):
    stopping, slow = tmp_path / "stopping", new_guest("slow")
    ends_when_overtaken = (
        f"touch {stopping}; until grep -q second {tmp_path}/state/stamp.json; do sleep .05; done; exit"
    )
    command = ["sh", "-c", f"trap '{ends_when_overtaken}' TERM; sleep 60 & wait"]
    host.do("create", slow, instance={"spec": {"command": command}}, start=True)
    orders, replies = [{"op": "stop", **slow}, {"op": "create", **new_guest("late"), **STOPPED}], []
    step = threading.Thread(target=lambda: replies.append(host.call(boot=host.boot, orders=orders)))
    step.start()
    while not stopping.exists():
        step.join(0.02)
        assert step.is_alive()
    assert host.look()["busy"] == "running"
    claimed = host.call(token=token(2, "second"), known_tokens=[token(1)])
    step.join()
    assert [(guest["name"], guest["state"]) for guest in claimed["observation"]["guests"]] == [("slow", "stopped")]
    assert [result["ok"] for result in replies[0]["results"]] == [True, False]
    assert replies[0]["refused"]["cause"] == "newer_token"


def test_a_claim_writes_its_token_even_when_the_step_does_not_end(host, tmp_path):
    host.claim()
    with locked(str(tmp_path / "state" / "step.lock"), 1):
        reply = host.call(token=token(2), known_tokens=[token(1)], timeout=0.1)
    assert (reply["refused"]["cause"], reply["busy"], reply["stamp"]["token"]) == ("busy", "running", token(2))


def test_a_host_lingers_after_a_call_and_a_look_can_wait_it_out(host):
    host.claim()
    assert host.look(linger=600)["busy"] == "lingering"
    assert host.look(linger=0.3, wait_idle=30)["busy"] is None


def test_a_known_definition_is_not_sent_again(host):
    guest = new_guest("a")
    host.do("create", guest, **STOPPED)
    (again,) = host.look(known_digests=[host.seen(guest)["digest"]])["observation"]["guests"]
    assert "definition" not in again


def test_a_failed_order_does_not_hold_up_the_next(host):
    host.claim()
    orders = [{"op": "start", **new_guest("a")}, {"op": "close", **new_guest("b")}]
    orders += [{"op": "delete", "uuid": "../stamp", "name": "c"}, {"op": "create", **new_guest("d"), **STOPPED}]
    errors = [result["error"] for result in host.call(boot=host.boot, orders=orders)["results"]]
    assert errors[0] == "a is not defined on h1"
    assert "not an operation" in errors[1]
    assert "not a UUID" in errors[2]
    assert errors[3] is None


@pytest.mark.parametrize(("text", "words"), [("{", "damaged"), ("[]", "damaged"), ('{"version": 2}', "newer release")])
def test_a_bad_stamp_is_refused_and_kept(host, tmp_path, text, words):
    host.claim()
    stamp = tmp_path / "state" / "stamp.json"
    stamp.write_text(text)
    refused = host.claim(adopt=True)["refused"]
    assert (refused["cause"], stamp.read_text()) == ("bad_stamp", text)
    assert words in refused["message"]


def test_a_state_folder_that_cannot_be_made_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    assert "Not a directory" in Agent("h1", tmp_path / "file" / "state").claim()["error"]


def test_the_first_format_of_a_state_folder_opens(host, tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "host-1", tmp_path / "state")
    reply = host.claim(token=token(8), known_tokens=[token(7)])
    (guest,) = reply["observation"]["guests"]
    assert reply["stamp"]["host_id"] == "5d1c6b0e-3f0a-4c57-9a41-0e6f8f2b7c11"
    assert (guest["name"], guest["state"], guest["memory_mb"], guest["mark"]) == (
        "web",
        "stopped",
        512,
        {"name": "web"},
    )


def test_the_module_returns_the_reply(tmp_path):
    request = {"name": "h1", "state_dir": str(tmp_path), "provider": "process", "token": token(3)}
    request |= {"cluster": "c", "ledger": "l"}
    arguments = json.dumps({"ANSIBLE_MODULE_ARGS": {"request": json.dumps(request)}})
    command = [sys.executable, "-m", "ansible_collections.quorate.cluster.plugins.modules._host"]
    output = subprocess.run(
        command, input=arguments, cwd=COLLECTIONS, capture_output=True, text=True, check=True
    ).stdout
    reply = json.loads(base64.b64decode(json.loads(output)["reply"]))
    assert reply["stamp"]["token"] == token(3)
    assert reply["observation"]["host"]["vcpus"] >= 1
