---
- name: "{{ __master_round.title }}"
  quorate.cluster._master:
    stage: act
    host: "{{ inventory_hostname }}"
  when: inventory_hostname in __master_round.hosts

- name: Weigh the replies
  quorate.cluster._master:
    stage: decide
  run_once: true
  register: __master_round

- name: Go on to the next round
  ansible.builtin.include_tasks: "{{ 'outsiders.yml' if __master_round.outsiders else 'round.yml' }}"
  when: __master_round.hosts | length > 0
