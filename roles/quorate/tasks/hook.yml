---
- name: Run the user's tasks, and tell the job how they went
  block:
    - name: "Hook: {{ __quorate.title }}"
      ansible.builtin.include_tasks: "{{ __quorate.hooks[inventory_hostname].file }}"
      loop: "{{ __quorate.hooks[inventory_hostname].instances }}"
      loop_control:
        loop_var: quorate_new_instance
        # Hosts run an include side by side only if its label is the same for all.
        label: "{{ quorate_new_instance.name | default(__quorate.title) }}"
      vars:
        quorate_batch: "{{ __quorate.hooks[inventory_hostname].batch }}"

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
