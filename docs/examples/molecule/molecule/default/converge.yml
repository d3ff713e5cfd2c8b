---
- name: Use stand-ins
  ansible.builtin.import_playbook: stand_ins.yml

- name: Place them
  ansible.builtin.import_playbook: quorate.cluster.place
