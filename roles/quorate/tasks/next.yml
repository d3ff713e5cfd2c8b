---
- name: Ask the job what comes next
  quorate.cluster._job:
    job: "{{ quorate_job }}"
    phase: next
  run_once: true
  register: __quorate
