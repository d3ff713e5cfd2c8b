---
- name: "Through the fence: {{ __quorate.title }}"
  quorate.cluster._call:
    delegate: "{{ __quorate_delegate }}"
  delegate_to: "{{ __quorate_delegate }}"
  become: false
  loop: "{{ __quorate.delegates[inventory_hostname] }}"
  loop_control:
    loop_var: __quorate_delegate

- name: Ask the job what comes next
  ansible.builtin.import_tasks: next.yml
