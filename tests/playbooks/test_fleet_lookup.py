import os

from support.playbook import run
from support.sources import write_files

INVENTORY = """
all:
  vars:
    quorate_flavors: {small: {vcpus: 1, memory: 2 GB}}
    quorate_groups: {db: {policy: anti-affinity}}
    quorate_instances:
      db1: {flavor: small, groups: db, home: [kvm1, kvm2], spec: {cloud_init: {user_data: hunter2}}}
      web: {flavor: small, count: "{{ webs }}"}
      old: {state: absent}
    webs: 2
  children:
    quorate_hosts:
      vars:
        quorate_host: {memory: 8 GB, rack: "rack of {{ inventory_hostname }}"}
      hosts:
        kvm1: {ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"}
        kvm2: {}
    guests:
      hosts:
        db2: {vmhost: kvm1, quorate_instance: {flavor: small, groups: [db], home: "{{ vmhost }}"}}
"""
STORY = """
- hosts: db2
  gather_facts: false
  vars:
    sizes: {vcpus: 4}
  tasks:
    - ansible.builtin.set_stats:
        data:
          quorate:
            fleet: "{{ lookup('quorate.cluster.fleet', host_defaults=sizes) }}"
            homes: "{{ lookup('quorate.cluster.fleet', host_defaults=sizes, homeless='skip') }}"
            audit: "{{ lookup('quorate.cluster.fleet', host_defaults=sizes) | quorate.cluster.audit_fleet }}"
    - {ansible.builtin.debug: {msg: "{{ lookup('quorate.cluster.fleet') }}"}, ignore_errors: true}
    - {ansible.builtin.debug: {msg: "{{ lookup('quorate.cluster.fleet', homless='skip') }}"}, ignore_errors: true}
    - ansible.builtin.setup: {gather_subset: ['!all', '!min', hardware], filter: [ansible_processor_vcpus]}
      delegate_to: kvm1
      delegate_facts: true
    - ansible.builtin.set_fact: {ansible_processor_vcpus: 48, ansible_memtotal_mb: 1, cacheable: true}
      delegate_to: kvm2
      delegate_facts: true
    - ansible.builtin.set_stats:
        data:
          quorate:
            gathered: "{{ lookup('quorate.cluster.fleet') }}"
            given: "{{ lookup('quorate.cluster.fleet', host_defaults=sizes) }}"
"""


def test_an_edit_is_audited_from_the_inventory_alone(tmp_path):
    write_files(tmp_path, {"hosts.yml": INVENTORY, "story.yml": STORY})
    outcome = run(tmp_path / "story.yml", "hosts.yml", folder=tmp_path).succeeded()
    fleet, homes, audit = (outcome.artifact[key] for key in ("fleet", "homes", "audit"))
    assert fleet["hosts"][1] == {"name": "kvm2", "vcpus": 4, "memory_mb": 8192, "rack": "rack of kvm2"}
    assert {one["name"]: one["host"] for one in homes["instances"]} == {"db1": "kvm1", "db2": "kvm1"}
    assert [one["name"] for one in fleet["instances"]] == ["db1", "db2", "web-1", "web-2"]
    assert [(finding["kind"], finding["subject"]) for finding in audit["findings"]] == [("group_broken", "db")]
    sizes = [(host["vcpus"], host["memory_mb"]) for host in outcome.artifact["gathered"]["hosts"]]
    assert sizes == [(os.cpu_count(), 8192), (48, 8192)] and outcome.artifact["given"] == fleet
    assert "hunter2" not in str(outcome.artifact)
    assert "quorate_host[kvm1]: vcpus is missing" in outcome.output and "did you mean homeless?" in outcome.output
