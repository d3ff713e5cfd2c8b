---
- name: Measure round trips between the hosts, and store their coordinates
  hosts:
    - ~quorate_(hosts|voters)$  # one pattern, so that a missing group draws no warning
    - localhost
  gather_facts: false
  roles:
    - quorate.cluster.coordinates
