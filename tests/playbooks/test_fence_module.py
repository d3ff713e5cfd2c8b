import sys

import yaml

from support import playbook
from support.fence_agent import Agent

TASKS = """
- {quorate.cluster.fence: {agent: "{{ good }}", state: validate}}
- {quorate.cluster.fence: {agent: "{{ good }}", options: "{{ options }}"}, check_mode: true, register: trial}
- {quorate.cluster.fence: {agent: "{{ good }}", options: "{{ options }}", state: off}, register: fenced}
- {quorate.cluster.fence: {agent: manual, confirmed: true}, register: manual}
- {quorate.cluster.fence: {agent: "{{ good }}", password: "{{ options.password }}"}, ignore_errors: true}
- ansible.builtin.assert:
    that: [trial is changed, trial.state == 'on', fenced is changed, fenced.state == 'off', manual.state == 'off']
- quorate.cluster.fence: {agent: "{{ noisy }}", options: "{{ options }}"}
"""


def test_the_module_fences_and_shows_no_password_however_verbose(tmp_path):
    good = Agent(tmp_path / "good")
    noisy = Agent(tmp_path / "noisy", 'echo "admin cannot log in to bmc1 with hunter2"; exit 1')
    play = tmp_path / "play.yml"
    play.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": yaml.safe_load(TASKS)}]))
    options = {"ip": "bmc1", "username": "admin", "password": "hunter2", "lanplus": 1}
    variables = {"good": good.path, "noisy": noisy.path, "options": options}
    variables["ansible_python_interpreter"] = sys.executable

    outcome = playbook.run(play, "localhost,", "-c", "local", "-vvvv", folder=tmp_path, variables=variables)

    outcome.failed("could not switch the power off (exit code 1)", "admin cannot log in to bmc1 with ***")
    assert "hunter2" not in outcome.output
    assert good.actions == ["status", "off", "status"]
    assert "password=hunter2" in good.lines
