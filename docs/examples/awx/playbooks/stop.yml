---
- name: Run the job stop
  import_playbook: quorate.cluster.stop  # noqa: fqcn (AWX finds playbooks by this word)
