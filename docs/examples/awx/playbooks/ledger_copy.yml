---
- name: Run the job ledger_copy
  import_playbook: quorate.cluster.ledger_copy  # noqa: fqcn (AWX finds playbooks by this word)
