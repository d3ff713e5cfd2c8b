---
- name: Run the job pause
  import_playbook: quorate.cluster.pause  # noqa: fqcn (AWX finds playbooks by this word)
