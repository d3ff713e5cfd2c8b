---
- name: Run the job forget
  import_playbook: quorate.cluster.forget  # noqa: fqcn (AWX finds playbooks by this word)
