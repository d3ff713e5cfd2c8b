---
- name: Run the job reboot
  import_playbook: quorate.cluster.reboot  # noqa: fqcn (AWX finds playbooks by this word)
