---
- name: Record the master and its voters
  ansible.builtin.import_role:
    name: quorate.cluster.master
    rolespec_validate: false
  vars:
    master_job: init
