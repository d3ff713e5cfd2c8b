---
- name: Move the master, losing no write
  hosts: quorate_voters:localhost
  gather_facts: false
  roles:
    - quorate.cluster.master_switchover
