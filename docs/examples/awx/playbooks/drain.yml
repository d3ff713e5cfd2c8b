---
- name: Run the job drain
  import_playbook: quorate.cluster.drain  # noqa: fqcn (AWX finds playbooks by this word)
