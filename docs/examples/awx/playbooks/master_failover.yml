---
- name: Run the job master_failover
  import_playbook: quorate.cluster.master_failover  # noqa: fqcn (AWX finds playbooks by this word)
