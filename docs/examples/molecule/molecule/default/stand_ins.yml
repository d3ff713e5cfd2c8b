---
- name: Let processes stand in for the guests
  hosts: quorate_hosts
  gather_facts: false
  vars:
    stand_in:
      spec:
        command: [sh, -c, 'while [ -d "$0" ]; do sleep 1; done', "{{ rehearsal }}"]
    requests: "{{ quorate_instances.values() | list if quorate_instances is mapping else quorate_instances }}"
    replaced: "{{ requests | map('combine', stand_in) | list }}"
  tasks:
    - name: Replace each spec
      ansible.builtin.set_fact:
        quorate_instances: "{{ dict(quorate_instances | zip(replaced)) if quorate_instances is mapping else replaced }}"
