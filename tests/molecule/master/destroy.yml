---
- name: Remove the hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the hosts' folders
      ansible.builtin.file:
        path: "{{ hostvars.n1.root }}"
        state: absent
