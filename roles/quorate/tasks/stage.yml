---
# For an import in the included file, ansible-core 2.16 works this path out again, with no host's variables.
- name: Take the hosts that have something to do
  ansible.builtin.include_tasks: "{{ __quorate.kind | default('hosts') }}.yml"
  when: inventory_hostname in __quorate.hosts
