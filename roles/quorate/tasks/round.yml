---
# The condition is the same for every item, so the turns run in order.
- name: Take turns on the hosts that have something to do
  ansible.builtin.include_tasks: "{{ __quorate.kind }}.yml"
  loop: "{{ range(__quorate.turns) | list }}"
  loop_control:
    loop_var: __quorate_turn
  when: inventory_hostname in __quorate.cast

- name: Decide what comes next
  quorate.cluster._job:
    job: "{{ quorate_job }}"
    phase: round
  run_once: true
  register: __quorate
