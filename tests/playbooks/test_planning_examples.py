"""The planners' examples, from ansible-doc and from the manual, run as they are written."""

import re

import yaml

from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.checkout import ROOT
from support.playbook import run

BAD_INPUT = """
- name: Plan with a size that is none
  ansible.builtin.debug:
    msg: "{{ {'hosts': {'kvm1': {'vcpus': 8, 'memory': '8 gigs'}}} | quorate.cluster.audit_fleet }}"
  ignore_errors: true
"""


def test_the_examples_hold_and_bad_input_is_an_ansible_error(tmp_path):
    pages = [yaml.safe_load((ROOT / f"plugins/filter/{planner.__name__}.yml").read_text()) for planner in api.PLANNERS]
    tasks = [task for page in pages for task in yaml.safe_load(page["EXAMPLES"])] + yaml.safe_load(BAD_INPUT)
    manual = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/placement.md").read_text(), re.DOTALL)[1])
    playbook, inventory = tmp_path / "examples.yml", tmp_path / "inventory"
    playbook.write_text(yaml.safe_dump([*manual, {"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    inventory.write_text("localhost ansible_connection=local\n")

    output = run(playbook, inventory, folder=tmp_path).succeeded().output

    assert "ok=11" in output
    assert "is not a size; write 8GiB or 8192MiB" in output
    assert "Traceback" not in output
