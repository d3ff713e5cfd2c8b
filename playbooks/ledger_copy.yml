---
- name: Back the ledger up, restore it, or move it to another store
  hosts: localhost
  gather_facts: false
  roles:
    - quorate.cluster.ledger_copy
