---
- name: Check the master
  ansible.builtin.import_playbook: quorate.cluster.master_check

- name: Look at the hosts themselves
  hosts: localhost
  gather_facts: false
  tasks:
    - name: The old master is off, and the fresher follower alone serves
      ansible.builtin.assert:
        that:
          - (hostvars.n1.disk ~ '/off') is exists
          - (hostvars.n1.disk ~ '/serving') is not exists
          - (hostvars.n2.disk ~ '/serving') is not exists
          - (hostvars.n3.disk ~ '/serving') is exists
