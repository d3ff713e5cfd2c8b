---
quorate_voters:
  hosts:
    n1:
    n2:
    n3:
  vars:
    ansible_connection: local
    root: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/hosts"
    disk: "{{ root }}/{{ inventory_hostname }}"
    # A host answers through a link to Python, so it falls silent without one.
    ansible_python_interpreter: "{{ disk }}/python"
    quorate_state_dir: "{{ disk }}/state"
    quorate_fence:
      agent: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY') }}/fence_folder"
      options:
        disk: "{{ disk }}"
    quorate_master:
      name: db
      service: command
      commands:
        promote: touch {{ disk | quote }}/serving
        stop: rm -f {{ disk | quote }}/serving
        serving: test -e {{ disk | quote }}/serving
        position: cat {{ disk | quote }}/position
