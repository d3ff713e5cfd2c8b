---
- name: Run the job verify
  import_playbook: quorate.cluster.verify  # noqa: fqcn (AWX finds playbooks by this word)
