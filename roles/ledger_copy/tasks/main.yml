---
- name: Copy the ledger, once for all hosts  # noqa: run-once[task]
  run_once: true
  block:
    - name: Copy the ledger
      quorate.cluster._ledger_copy:
      register: __ledger_copy_result

    - name: Set the artifact
      ansible.builtin.set_stats:
        data:
          quorate: "{{ __ledger_copy_result.artifact }}"
        aggregate: false

    - name: Fail if the ledger was not copied
      ansible.builtin.fail:
        msg: "{{ __ledger_copy_result.artifact.reason }}"
      when: not __ledger_copy_result.artifact.complete
