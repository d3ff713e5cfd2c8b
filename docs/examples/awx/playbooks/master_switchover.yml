---
- name: Run the job master_switchover
  import_playbook: quorate.cluster.master_switchover  # noqa: fqcn (AWX finds playbooks by this word)
