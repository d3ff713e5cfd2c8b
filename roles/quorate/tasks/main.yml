---
# The job decides in Python, turn by turn. These files only hand each turn to its hosts.
- name: Check the input, and take the lease
  quorate.cluster._job:
    job: "{{ quorate_job }}"
    phase: open
  run_once: true
  register: __quorate

- name: Look at the host
  quorate.cluster._host:

- name: Plan
  quorate.cluster._job:
    job: "{{ quorate_job }}"
    phase: round
  run_once: true
  register: __quorate

- name: Carry the job out
  ansible.builtin.include_tasks: rounds.yml
  when: not __quorate.ended

- name: Summary
  quorate.cluster._job:
    phase: report
  run_once: true

- name: Set the artifact
  ansible.builtin.set_stats:
    data:
      quorate: "{{ __quorate.artifact }}"
    aggregate: false
  run_once: true

- name: Fail if the job was not done
  ansible.builtin.fail:
    msg: "{{ __quorate.failure }}"
  run_once: true
  when: __quorate.failure | length > 0
