---
- name: Run the job prepare
  import_playbook: quorate.cluster.prepare  # noqa: fqcn (AWX finds playbooks by this word)
