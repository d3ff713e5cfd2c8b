---
- name: Mend broken rules, and even the load
  hosts: quorate_hosts:localhost # with localhost, a missing group fails instead of exiting 0
  gather_facts: false
  roles:
    - quorate.cluster.rebalance
