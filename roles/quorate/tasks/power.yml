---
- name: "Through the fence: {{ __quorate.title }}"
  quorate.cluster._host:
  delegate_to: "{{ __quorate.errands[inventory_hostname].via }}"
  become: false
