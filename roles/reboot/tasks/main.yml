---
- name: Run the job
  ansible.builtin.import_role:
    name: quorate.cluster.quorate
    rolespec_validate: false
  vars:
    quorate_job: reboot
