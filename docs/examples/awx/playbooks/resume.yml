---
- name: Run the job resume
  import_playbook: quorate.cluster.resume  # noqa: fqcn (AWX finds playbooks by this word)
