---
- name: Bring voters back in line with the master
  ansible.builtin.import_role:
    name: quorate.cluster.master
    rolespec_validate: false
  vars:
    master_job: rejoin
