---
- name: Run the job rolling
  import_playbook: quorate.cluster.rolling  # noqa: fqcn (AWX finds playbooks by this word)
