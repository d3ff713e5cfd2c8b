---
- name: Take existing hosts and guests into the ledger, with no restart
  hosts: quorate_hosts:localhost # with localhost, a missing group fails instead of exiting 0
  gather_facts: false
  roles:
    - quorate.cluster.adopt
