---
- name: Make the hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a folder, a Python and a fence for each
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ local_host }}", create, "{{ folder }}/{{ item }}"]
        creates: "{{ folder }}/{{ item }}"
      loop: "{{ groups.quorate_hosts }}"
