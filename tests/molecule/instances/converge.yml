---
- name: Place, drain and evacuate
  hosts: quorate_hosts:localhost
  gather_facts: false
  tasks:
    - name: Place
      ansible.builtin.import_role:
        name: quorate.cluster.place

    - name: Drain kvm1
      ansible.builtin.import_role:
        name: quorate.cluster.drain
      vars:
        quorate_target: kvm1

    - name: Cut kvm2 off, with its instance still running
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ local_host }}", cut, "{{ folder }}/kvm2"]
        creates: "{{ folder }}/kvm2/cut"
      when: inventory_hostname == 'localhost'

    - name: Evacuate kvm2
      ansible.builtin.import_role:
        name: quorate.cluster.evacuate
      vars:
        quorate_target: kvm2
