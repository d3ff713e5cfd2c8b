---
- name: Install, update or remove the service that runs heal
  hosts: "{{ groups.quorate_watchers | default(['localhost'], true) }}"
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.watch
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
