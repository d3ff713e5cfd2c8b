---
- name: Ask each voter who is master
  quorate.cluster._vote:
  when: "'quorate_voters' in group_names"

- name: Run the job
  ansible.builtin.import_role:
    name: quorate.cluster.quorate
    rolespec_validate: false
  vars:
    quorate_job: status
