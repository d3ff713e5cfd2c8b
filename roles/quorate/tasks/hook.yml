---
- name: Run the user's tasks, and tell the job how they went
  block:
    - name: "Hook: {{ __quorate.title }}"
      # For an import in the user's file, Ansible works this path out again, with no variable but the loop's.
      ansible.builtin.include_tasks: "{{ __quorate_hook[1] }}"
      loop: "{{ __quorate.hooks[inventory_hostname].instances | product([__quorate.hooks[inventory_hostname].file]) }}"
      loop_control:
        loop_var: __quorate_hook
        # Hosts run an include side by side only if its label is the same for all.
        label: "{{ __quorate_hook[0].name | default(__quorate.title) }}"
      vars:
        quorate_new_instance: "{{ __quorate_hook[0] }}"
        quorate_batch: "{{ __quorate.hooks[inventory_hostname].batch }}"
        quorate_promotion: "{{ __quorate.hooks[inventory_hostname].promotion }}"
        quorate_result: "{{ __quorate.hooks[inventory_hostname].result }}"

    - name: Note that the hook succeeded
      quorate.cluster._job:
        phase: hook
  rescue:
    - name: Note that the hook failed
      quorate.cluster._job:
        phase: hook
        error: "{{ ansible_failed_result.msg | default('a task failed', true) }}"

- name: Ask the job what comes next
  ansible.builtin.import_tasks: next.yml
