---
- name: Move the master, losing no write
  hosts: quorate_voters:localhost
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.master_switchover
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
