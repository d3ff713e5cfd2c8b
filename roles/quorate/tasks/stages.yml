---
# Most jobs end with this stage, and an include costs a fork for each host. So it is not in the loop of more_stages.yml.
- name: Go through the next stage
  ansible.builtin.import_tasks: stage.yml

- name: Go on, if the job has not ended
  ansible.builtin.include_tasks: more_stages.yml
  when: not __quorate.ended
