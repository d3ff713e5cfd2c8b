---
- name: Measure round trips between the hosts, and store their coordinates
  hosts:
    - ~quorate_(hosts|voters)$  # one pattern, so that a missing group draws no warning
    - localhost
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.coordinates
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
