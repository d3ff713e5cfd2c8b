---
- name: Run the job rebalance
  import_playbook: quorate.cluster.rebalance  # noqa: fqcn (AWX finds playbooks by this word)
