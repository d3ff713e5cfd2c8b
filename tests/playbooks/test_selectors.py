"""Only real Ansible shows what YAML makes of a name, and what of that reaches a filter or a job."""

from support.playbook import run
from support.sources import write_files

INVENTORY = """
quorate_hosts:
  hosts:
    kvm1: {ansible_connection: local, quorate_host: {rack: 010}}
  vars:
    quorate_provider: process
    quorate_ledger: "{{ inventory_dir }}/ledger.db"
    quorate_state_dir: "{{ inventory_dir }}"
"""
STORY = """
- hosts: all
  gather_facts: false
  vars:
    size: &size {vcpus: 0x10, memory_mb: 1_024}
    fleets:
      right: {hosts: {10: {<<: *size, rack: '010', labels: {vendor: 0x10de, row: 01}}}}
      name: {hosts: {017: *size}}
      label: {hosts: {a: {<<: *size, labels: {slots: [1:30]}}}}
      racks: {hosts: {a: {<<: *size, rack: r1}, b: {<<: *size, rack: R1}}}
  tasks:
    - ansible.builtin.debug: {msg: "{{ item }} is ok: {{ (fleets[item] | quorate.cluster.audit_fleet).ok }}"}
      loop: "{{ fleets | list }}"
      ignore_errors: true
    - ansible.builtin.debug: {msg: "can tell: {{ ansible_version.full is version('2.19', '>=') }}"}
    - {ansible.builtin.import_role: {name: quorate.cluster.status}, ignore_errors: true}
"""


def test_names_that_yaml_turned_into_numbers(tmp_path):
    write_files(tmp_path, {"hosts.yml": INVENTORY, "story.yml": STORY})
    outcome = run(tmp_path / "story.yml", "hosts.yml", folder=tmp_path).succeeded()
    assert "right is ok: True" in outcome.output and "write both alike" in outcome.output
    for message in (
        "hosts: YAML reads 017 as the number 15; write '017', or else 15",
        "hosts[a].labels.slots: YAML reads 1:30 as the number 90",
        "quorate_host[kvm1].rack: YAML reads 010 as the number 8",
    ):
        assert (message in outcome.output) == ("can tell: True" in outcome.output), outcome.output
