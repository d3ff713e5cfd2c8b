---
- name: Check the inventory and the ledger, and choose far peers  # noqa: run-once[task]
  quorate.cluster._coordinates:
    step: far
  run_once: true
  register: __coordinates_far

- name: Probe far peers
  quorate.cluster._coordinates:
    step: probe
  when: __coordinates_far.probing | default(false)

- name: Choose near peers  # noqa: run-once[task]
  quorate.cluster._coordinates:
    step: near
  run_once: true
  register: __coordinates_near
  when: __coordinates_far.probing | default(false)

- name: Probe near peers
  quorate.cluster._coordinates:
    step: probe
  when: __coordinates_near.probing | default(false)

- name: Finish, once for all hosts  # noqa: run-once[task]
  run_once: true
  vars:
    __coordinates_artifact: "{{ __coordinates_stored.artifact | default(__coordinates_far.artifact) }}"
  block:
    - name: Fit and store the coordinates
      quorate.cluster._coordinates:
        step: store
      register: __coordinates_stored
      when: __coordinates_far.artifact is not defined

    - name: Set the artifact
      ansible.builtin.set_stats:
        data:
          quorate: "{{ __coordinates_artifact }}"
        aggregate: false

    - name: Fail if the job was not done
      ansible.builtin.fail:
        msg: "{{ __coordinates_artifact.reason }}"
      when: not __coordinates_artifact.complete
