---
- name: "On the hosts: {{ __quorate.title }}"
  quorate.cluster._host:

- name: Write down what was done, and what is next
  quorate.cluster._job:
    job: "{{ quorate_job }}"
    phase: turn
  run_once: true
  register: __quorate
