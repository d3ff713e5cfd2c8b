---
- name: Record the master and its voters
  hosts: quorate_voters:localhost
  gather_facts: false
  roles:
    - quorate.cluster.master_init
