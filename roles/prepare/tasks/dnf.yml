---
- name: Install the missing packages
  ansible.builtin.dnf:
    name: "{{ quorate_batch }}"
