---
- name: Run the job master_check
  import_playbook: quorate.cluster.master_check  # noqa: fqcn (AWX finds playbooks by this word)
