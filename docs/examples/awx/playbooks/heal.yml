---
- name: Run the job heal
  import_playbook: quorate.cluster.heal  # noqa: fqcn (AWX finds playbooks by this word)
