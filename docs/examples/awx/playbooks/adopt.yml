---
- name: Run the job adopt
  import_playbook: quorate.cluster.adopt  # noqa: fqcn (AWX finds playbooks by this word)
