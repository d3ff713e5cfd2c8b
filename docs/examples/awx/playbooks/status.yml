---
- name: Run the job status
  import_playbook: quorate.cluster.status  # noqa: fqcn (AWX finds playbooks by this word)
