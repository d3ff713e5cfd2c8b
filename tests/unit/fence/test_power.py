import fcntl
import shlex

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, QuorateError, Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.fence import check_fence, power, validate
from support.fence_agent import Agent


def test_off_is_explicit_and_confirmed_even_when_already_off(tmp_path):
    agent = Agent(tmp_path)
    assert power(agent.path, {"ip": "bmc", "lanplus": True, "ipport": 623}) == {"state": "off", "changed": True}
    assert agent.lines[:4] == ["ip=bmc", "lanplus=1", "ipport=623", "action=off"]
    assert power(agent.path, {}) == {"state": "off", "changed": False}
    assert power(agent.path, {}, "on") == {"state": "on", "changed": True}
    assert power(agent.path, {}, "status") == {"state": "on", "changed": False}
    assert agent.actions == ["off", "status", "off", "status", "on", "status", "status"]
    assert (tmp_path / "arguments").read_text() == ""


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("exit 0", "accepted off, but the power is still on"),
        ("exit 2", r"could not switch the power off \(exit code 2\)"),
        ("[[ $action == status ]] && echo no route >&2 && exit 1", "could not read the power status.*said: no route"),
        # Signal 2 is not exit code 2. A job in the background inherits it as ignored.
        ("[[ $action == status ]] && exec env --default-signal=INT sh -c 'kill -INT $$'", "could not read the power"),
    ],
)
def test_only_a_status_of_off_confirms(tmp_path, fault, words):
    with pytest.raises(QuorateError, match=words):
        power(Agent(tmp_path, fault).path, {})


def test_an_agent_that_hangs_is_killed_with_its_children(tmp_path):
    agent = Agent(tmp_path, "flock held sh -c 'sleep 60; touch late'")
    with pytest.raises(QuorateError, match=r"did not finish off within 0\.5 s"):
        power(agent.path, {}, timeout=0.5)
    with (tmp_path / "held").open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
    assert not (tmp_path / "late").exists()


@pytest.mark.parametrize("name", ["password", "passwd", "snmp_priv_passwd", "hexadecimal_kg", "api_token", "pasword"])
def test_an_agent_that_echoes_its_input_gives_no_secret_away(tmp_path, name):
    agent = Agent(tmp_path, 'echo "cannot log in: $request"; exit 1')
    with pytest.raises(QuorateError, match="cannot log in") as raised:
        power(agent.path, {name: "hun'ter 2"})
    assert "ter 2" not in str(raised.value)


def test_scrubbing_leaves_the_message_readable(tmp_path):
    agent = Agent(tmp_path, "echo 'admin at bmc1: ipmitool -P off failed'; exit 1")
    with pytest.raises(QuorateError, match=r"power off \(exit code 1\).*admin at bmc1: ipmitool -P \*\*\* failed"):
        power(agent.path, {"password": "off", "username": "admin", "ip": "bmc1", "lanplus": 1})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"action": "reboot"}, "options.action: is not yours to set"),
        ({"Option": "reboot"}, "options.Option: is not yours to set"),
        ({"password": "hunter2\naction=reboot"}, "options.password: holds a line break"),
        ({"password": "hunter2\r"}, "options.password: holds a line break"),
        ({"ip\naction": "reboot"}, "is not the name of an option"),
        ({" action": "reboot"}, "is not the name of an option"),
        ({"password=hunter2": None}, r'"password\.\.\." is not the name of an option'),
        ({"password": ["hunter2"]}, "not a single value"),
        ({"password": 1.10}, "quote it"),
        ("password=hunter2", "options: is not a mapping"),
    ],
)
def test_bad_options_are_refused_unseen_before_the_agent_runs(tmp_path, options, words):
    agent = Agent(tmp_path)
    with pytest.raises(InputError, match=words) as raised:
        power(agent.path, options)
    assert "hunter2" not in str(raised.value)
    assert agent.lines == []


def test_a_manual_fence_needs_the_users_word():
    with pytest.raises(Refusal, match="switch the host off by hand"):
        power("manual", {})
    assert power("manual", {}, confirmed=True) == {"state": "off", "changed": False}


def test_an_agent_is_found_on_the_path_or_named_as_missing(tmp_path, monkeypatch):
    Agent(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert power("fence_test", {}, "status")["state"] == "on"
    with pytest.raises(QuorateError, match="was not found; install it"):
        power("fence_absent", {})


def test_a_fence_is_read_as_typed():
    assert check_fence({"agent": " Manual", "options": None}, "f") == {
        "agent": "manual",
        "options": {},
        "via": None,
        "timeout": 120,
    }
    read = check_fence(
        {"agent": "fence_apc", "options": {"plug": 3, "ssh": False}, "via": "kvm1", "timeout": " 20"}, "f"
    )
    assert read == {"agent": "fence_apc", "options": {"plug": "3", "ssh": "0"}, "via": "kvm1", "timeout": 20}
    assert check_fence(read, "f") == read


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("fence_apc password=hunter2", "f: is not a mapping"),
        ({}, "f.agent: is missing"),
        ({"agent": "a", "option": {}}, "did you mean options"),
        ({"agent": "a", "password": "hunter2"}, "settings go under options"),
        ({"agent": "a", "via": ["x"]}, "f.via"),
        ({"agent": "a", "timeout": 0}, "f.timeout: 0 is out of range"),
        ({"agent": "a", "timeout": "soon"}, "f.timeout.*not a number"),
    ],
)
def test_a_bad_fence_is_refused(config, words):
    with pytest.raises(InputError, match=words) as raised:
        check_fence(config, "f")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("mark", ['automatic="1"', "required='true'", 'on_target="1" automatic="0"'])
@pytest.mark.parametrize("state", ["off", "on", "status"])
def test_an_agent_that_unfences_is_only_asked_for_its_metadata(tmp_path, mark, state):
    agent = agent_with_metadata(tmp_path, f'<action {mark} name="on"/>')
    with pytest.raises(QuorateError, match=r"fence_test is a fabric fence agent.*leaves it running; use an agent that"):
        power(agent.path, {}, state)
    assert agent.actions == ["metadata"]


def test_only_a_mark_on_the_action_on_counts(tmp_path):
    actions = '<parameter name="on" required="1"/><action name="on" automatic="0"/><action name="off" on_target="1"/>'
    agent = agent_with_metadata(tmp_path, actions)
    assert power(agent.path, {})["state"] == "off"
    assert agent.actions == ["metadata", "off", "status"]


def test_a_script_without_metadata_is_not_asked_for_it(tmp_path):
    agent = Agent(tmp_path, "[[ $action == status ]] || touch off  # it has no metadata")
    validate(agent.path, {})
    assert agent.lines == []
    assert power(agent.path, {}, "status")["state"] == "on"


def test_a_wrapper_that_reads_its_input_finds_only_status_there(tmp_path):
    agent = Agent(tmp_path, '[[ $action == status ]] || exec fence_absent "$@"')
    validate(agent.path, {})
    assert agent.actions == ["status"]


def agent_with_metadata(folder, actions):
    metadata = shlex.quote(f"<resource-agent>{actions}</resource-agent>")
    return Agent(folder, f"[[ $action == metadata ]] && echo {metadata} && exit")
