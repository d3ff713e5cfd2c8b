---
- name: Read the inventory
  quorate.cluster._master:
    stage: begin
    job: "{{ master_job }}"
  run_once: true
  register: __master_round

- name: Go through the rounds
  ansible.builtin.include_tasks: "{{ 'outsiders.yml' if __master_round.outsiders else 'round.yml' }}"
  when: __master_round.hosts | length > 0

- name: End the job, once for all hosts
  run_once: true
  block:
    - name: Sum up
      quorate.cluster._master:
        stage: end
      register: __master_end

    - name: Set the artifact
      ansible.builtin.set_stats:
        data:
          quorate: "{{ __master_end.artifact }}"
        aggregate: false

    - name: Fail if the job was not done
      ansible.builtin.fail:
        msg: "{{ __master_end.artifact.reason }}"
      when: not __master_end.artifact.complete
