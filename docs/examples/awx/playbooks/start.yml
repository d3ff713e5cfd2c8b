---
- name: Run the job start
  import_playbook: quorate.cluster.start  # noqa: fqcn (AWX finds playbooks by this word)
