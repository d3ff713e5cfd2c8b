---
- name: Run the job restore
  import_playbook: quorate.cluster.restore  # noqa: fqcn (AWX finds playbooks by this word)
