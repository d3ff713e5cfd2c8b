---
- name: Show where everything is, and what is wrong
  hosts:
    - "~^quorate_(hosts|voters)$" # one pattern, so that a cluster with no voters draws no warning
    - localhost # with localhost, a missing group fails instead of exiting 0
  gather_facts: false
  roles:
    - quorate.cluster.status
