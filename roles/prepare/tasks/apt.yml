---
- name: Install the missing packages
  ansible.builtin.apt:
    name: "{{ quorate_batch }}"
    update_cache: true
    install_recommends: false # they include a desktop for QEMU
    fail_on_autoremove: true
