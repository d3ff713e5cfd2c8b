---
- name: Bring voters back in line with the master
  ansible.builtin.import_role:
    name: quorate.cluster.master
  vars:
    master_job: rejoin
