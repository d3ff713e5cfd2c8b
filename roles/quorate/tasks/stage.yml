---
- name: Take the hosts that have something to do
  ansible.builtin.include_tasks: "{{ __quorate.kind }}.yml"
  when: inventory_hostname in __quorate.hosts
