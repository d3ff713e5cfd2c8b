---
- name: Let processes stand in for the guests
  hosts: quorate_hosts
  gather_facts: false
  vars:
    stand_in:
      spec:
        command: [sh, -c, 'while [ -d "$0" ]; do sleep 1; done', "{{ rehearsal }}"]
    as_list: "{{ quorate_instances | map('combine', stand_in) }}"
    as_mapping: "{{ dict(quorate_instances | zip(quorate_instances.values() | map('combine', stand_in))) }}"
  tasks:
    - name: Replace each spec
      ansible.builtin.set_fact:
        quorate_instances: "{{ as_mapping if quorate_instances is mapping else as_list }}"
