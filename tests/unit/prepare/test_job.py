"""Which hosts take which step of `prepare`, and what its summary claims."""

from ansible_collections.quorate.cluster.plugins.module_utils.encoding import decoded, encoded
from ansible_collections.quorate.cluster.plugins.plugin_utils import jobs
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Hook, Silence
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.result import with_result
from support.plays import PlainPlay, finish

POOLS = {"nfs": {"type": "nfs", "server": "nas", "export": "/srv/nfs", "path": "/srv/guests"}}


def prepare(check=False, silent=(), refusing=(), failing=(), **variables):
    """h3 lacks a package. Returns the result, and the peers of each step on each host."""
    taken = {}

    def answer(call):
        if call.host in silent:
            return Silence("No route to host")
        if isinstance(call, Hook):
            taken["install", call.host] = call.batch
            return {"error": "dpkg was interrupted"} if "install" in failing else {}
        request = decoded(call.arguments["request"])
        taken[request["step"], call.host] = [peer["name"] for peer in request["peers"]]
        survey = {"package_manager": "apt", "missing_packages": ["qemu"] * (call.host == "h3"), "host_keys": []}
        survey |= {"secret_uuids": {}, "refusals": ["it runs arch"] * (call.host in refusing)}
        error = {"error": "no such export"} if request["step"] in failing else {}
        return {"outcome": encoded({"changes": [], "survey": survey, "root_key": "key", **error})}

    shared = {f"quorate_{name}": value for name, value in {"pools": POOLS, **variables}.items()}
    context = PlainPlay({"quorate_hosts": ["h1", "h2", "h3"]}, shared).context("prepare", check)
    return finish(with_result(jobs.start, context), answer), taken


def test_the_other_hosts_only_exchange_keys_with_a_new_one():
    result, taken = prepare(target="h3")
    assert (result.complete, result.changed, taken["install", "h3"]) == (True, True, ["qemu"])
    assert [taken["trust", host] for host in ("h1", "h2", "h3")] == [["h3"], ["h3"], ["h1", "h2"]]
    assert [host for step, host in taken if step == "pools"] == ["h3"]
    assert {host: peers for (step, host), peers in taken.items() if step == "login"} == {"h2": ["h3"], "h3": ["h1"]}


def test_a_check_installs_nothing_and_a_refusal_comes_before_any_change():
    result, taken = prepare(check=True)
    assert "  h3: install qemu" in result.summary and ("install", "h3") not in taken
    result, taken = prepare(refusing=["h1"])
    assert "h1: it runs arch" in result.reason and not result.changed and {step for step, _host in taken} == {"look"}
    assert "h3" in prepare(target="h4")[0].reason


def test_a_host_that_fails_is_not_called_ready_and_holds_up_no_other():
    result, taken = prepare(silent=["h1"], failing=["install"])
    assert "h1: no answer" in result.reason and "dpkg was interrupted" in result.reason
    assert "may have changed h3" in result.notes[0] and result.summary[result.summary.index("Ready:") + 1] == "  h2"
    assert ("services", "h3") not in taken and ("pools", "h2") in taken
    result, _taken = prepare(silent=["h1"], target="h3")
    assert result.complete and "h1 has exchanged no keys with h3" in result.notes[0]
    assert "Ready:" not in prepare(failing=["pools"])[0].summary
