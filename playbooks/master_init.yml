---
- name: Record the master and its voters
  hosts: quorate_voters:localhost
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.master_init
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
