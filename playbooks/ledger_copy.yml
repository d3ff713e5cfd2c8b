---
- name: Back the ledger up, restore it, or move it to another store
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.ledger_copy
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
