---
- name: Replace a master that has failed
  hosts: quorate_voters:localhost
  gather_facts: false
  roles:
    - quorate.cluster.master_failover
