---
- name: Lose the master
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Silence n1, which goes on serving
      ansible.builtin.file:
        path: "{{ hostvars.n1.disk }}/python"
        state: absent

- name: Fail over
  ansible.builtin.import_playbook: quorate.cluster.master_failover
