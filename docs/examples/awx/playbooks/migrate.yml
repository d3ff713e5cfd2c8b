---
- name: Run the job migrate
  import_playbook: quorate.cluster.migrate  # noqa: fqcn (AWX finds playbooks by this word)
