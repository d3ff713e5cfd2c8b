---
- name: Run the job evacuate
  import_playbook: quorate.cluster.evacuate  # noqa: fqcn (AWX finds playbooks by this word)
