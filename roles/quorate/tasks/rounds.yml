---
# Ansible has no while loop. The job says how many rounds it expects, which keeps this recursion shallow.
- name: Go through the rounds that the job expects
  ansible.builtin.include_tasks: round.yml
  loop: "{{ range(__quorate.rounds) | list }}"
  loop_control:
    loop_var: __quorate_round

- name: Go on until the job has ended
  ansible.builtin.include_tasks: rounds.yml
  when: not __quorate.ended
