---
- name: Use stand-ins
  ansible.builtin.import_playbook: stand_ins.yml

- name: Check the cluster that the inventory gives
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read it
      quorate.cluster.fleet_info:
      register: cluster

    - name: No rule is broken, and any one host may die
      ansible.builtin.assert:
        that: audit.ok
        fail_msg: "{{ audit.findings | map(attribute='message') }}"
      vars:
        audit: "{{ cluster.fleet | quorate.cluster.audit_fleet }}"

    - name: Each host can be emptied in turn
      ansible.builtin.assert:
        that: (cluster.fleet | quorate.cluster.plan_rolling).complete
