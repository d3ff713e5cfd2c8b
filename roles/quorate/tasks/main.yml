---
# The job decides in Python, in a process of its own. These files only carry its calls to the hosts.
- name: Start the job
  quorate.cluster._job:
    job: "{{ quorate_job }}"
    phase: start
  run_once: true
  register: __quorate

- name: Work on the hosts
  quorate.cluster._call:

- name: Ask the job what comes next
  ansible.builtin.import_tasks: next.yml

- name: Go on, if the job has not ended
  ansible.builtin.include_tasks: stages.yml
  when: not __quorate.ended

- name: Summary
  quorate.cluster._job:
    phase: report
  run_once: true

# Not by `register`: Ansible would take a key of the result, such as `unreachable`, for the task's own.
- name: Keep the result for the next tasks  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    quorate: "{{ __quorate.result }}"
  run_once: true

- name: Set the artifact
  ansible.builtin.set_stats:
    data:
      quorate: "{{ __quorate.result }}"
    aggregate: false
  run_once: true

- name: Fail if the job was not done
  ansible.builtin.fail:
    msg: "{{ __quorate.failure }}"
  run_once: true
  when: __quorate.failure | length > 0
