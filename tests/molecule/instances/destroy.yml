---
- name: Remove the hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: End their instances
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ local_host }}", crash, "{{ folder }}/{{ item }}"]
        removes: "{{ folder }}/{{ item }}"
      loop: "{{ groups.quorate_hosts }}"

    - name: Remove their folders
      ansible.builtin.file:
        path: "{{ folder }}"
        state: absent
