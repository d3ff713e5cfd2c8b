---
- name: Run the job place
  import_playbook: quorate.cluster.place  # noqa: fqcn (AWX finds playbooks by this word)
