---
- name: Drop retired hosts or instances from the ledger
  hosts: quorate_hosts:localhost # with localhost, a missing group fails instead of exiting 0
  gather_facts: false
  roles:
    - quorate.cluster.forget
