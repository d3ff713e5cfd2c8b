---
- name: Take the master over
  ansible.builtin.import_playbook: quorate.cluster.master_init
