---
- name: See where the instances run
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Ask the kernel
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ local_host }}", running, "{{ folder }}/{{ item }}"]
      loop: "{{ groups.quorate_hosts }}"
      changed_when: false
      register: seen

    - name: Check that the pair runs apart, on the two hosts that are left
      ansible.builtin.assert:
        that:
          - seen.results | map(attribute='stdout') | map('from_json') | map('length') | list == [0, 0, 1, 1]
          - (folder ~ '/kvm2/off') is exists
