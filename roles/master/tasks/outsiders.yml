---
- name: Call on hosts outside the play
  quorate.cluster._master:
    stage: act
    host: "{{ __master_outsider }}"
  delegate_to: "{{ __master_outsider }}"
  run_once: true
  loop: "{{ __master_round.outsiders }}"
  loop_control:
    loop_var: __master_outsider

- name: Go on with the hosts in the play
  ansible.builtin.import_tasks: round.yml
