---
- name: Run the job watch
  import_playbook: quorate.cluster.watch  # noqa: fqcn (AWX finds playbooks by this word)
