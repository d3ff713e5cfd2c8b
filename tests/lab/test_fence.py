"""The fence module against real agents."""

import yaml

from ansible_collections.quorate.cluster.plugins.module_utils.fence import power

TASKS = """
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ wrong.options }}"}
  register: refused
  ignore_errors: true
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ right.options }}"}
  delegate_to: h1
  register: first
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ right.options }}"}
  register: second
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ hostvars.h3.quorate_fence.options }}", state: on}
- ansible.builtin.assert:
    that: [refused is failed, first is changed, first.state == 'off', second is not changed]
"""


def test_ipmi_switches_just_the_named_host(make_lab):
    lab = make_lab(libvirt=False)
    lab.cut("h1", "h2")
    lab.power_off("h3")
    play = lab.folder / "fence.yml"
    play.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": yaml.safe_load(TASKS)}]))
    wrong = lab.fence("h2", works=False)

    outcome = lab.play(play, "-vvv", variables={"right": lab.fence("h2"), "wrong": wrong}).succeeded()

    assert [lab.powered(host) for host in lab.hosts] == [True, False, True]
    assert "fence_ipmilan could not switch the power off" in outcome.output
    assert "DeprecationWarning: 'pipes'" not in outcome.output
    assert lab.bmc_password not in outcome.output
    assert wrong["options"]["password"] not in outcome.output


def test_a_value_reaches_a_real_agent_exactly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a=b #c", "ends in a space ", '"quoted"']
    for name in names:
        assert power("fence_dummy", {"status_file": name}, "on") == {"state": "on", "changed": True}
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(names)
