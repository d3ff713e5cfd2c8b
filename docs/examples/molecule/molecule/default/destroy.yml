---
- name: End the rehearsal
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove its folder, which ends the processes
      ansible.builtin.file:
        path: "{{ rehearsal }}"
        state: absent
