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

# Under an import, ansible-core 2.16 could not work out the path by which this file was included.
- name: Go on with the hosts in the play
  ansible.builtin.include_tasks: round.yml
