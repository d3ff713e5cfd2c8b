---
- name: Bring instances to what the inventory asks
  hosts: quorate_hosts:localhost # with localhost, a missing group fails instead of exiting 0
  gather_facts: false
  roles:
    - quorate.cluster.place
