---
# Ansible has no while loop. A long job repeats more stages at each level, which keeps this recursion shallow.
- name: Go through the next stages
  ansible.builtin.include_tasks: stage.yml
  loop: "{{ range(__quorate.repeat) | list }}"
  loop_control:
    loop_var: __quorate_stage

- name: Go on, if the job has not ended
  ansible.builtin.include_tasks: more_stages.yml
  when: not __quorate.ended
