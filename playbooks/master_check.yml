---
- name: Check that one master is agreed and serves
  hosts: quorate_voters:localhost
  gather_facts: false
  roles:
    - quorate.cluster.master_check
