---
- name: Run the job coordinates
  import_playbook: quorate.cluster.coordinates  # noqa: fqcn (AWX finds playbooks by this word)
