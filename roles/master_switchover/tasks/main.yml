---
- name: Move the master, losing no write
  ansible.builtin.import_role:
    name: quorate.cluster.master
    rolespec_validate: false
  vars:
    master_job: switchover
