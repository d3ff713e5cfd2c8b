---
- name: Replace a master that has failed
  ansible.builtin.import_role:
    name: quorate.cluster.master
    rolespec_validate: false
  vars:
    master_job: failover
