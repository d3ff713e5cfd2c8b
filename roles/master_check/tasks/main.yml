---
- name: Check that one master is agreed and serves
  ansible.builtin.import_role:
    name: quorate.cluster.master
    rolespec_validate: false
  vars:
    master_job: check
