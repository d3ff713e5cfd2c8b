---
- name: Let heal act again
  hosts:
    - "~^quorate_(hosts|voters)$" # one pattern, so that a cluster with only one of the groups draws no warning
    - localhost # with localhost, a missing group fails instead of exiting 0
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.resume
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
