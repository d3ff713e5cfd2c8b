---
- name: Run the job export
  import_playbook: quorate.cluster.export  # noqa: fqcn (AWX finds playbooks by this word)
