---
- name: Work on the hosts
  quorate.cluster._call:

- name: Ask the job what comes next
  ansible.builtin.import_tasks: next.yml

- name: Go on with the same hosts
  ansible.builtin.include_tasks: hosts.yml
  when: __quorate.again
