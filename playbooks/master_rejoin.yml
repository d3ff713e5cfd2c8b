---
- name: Bring voters back in line with the master
  hosts: quorate_voters:localhost
  gather_facts: false
  roles:
    - quorate.cluster.master_rejoin
