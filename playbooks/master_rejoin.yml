---
- name: Bring voters back in line with the master
  hosts: quorate_voters:localhost
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.master_rejoin
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
