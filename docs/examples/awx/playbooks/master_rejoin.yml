---
- name: Run the job master_rejoin
  import_playbook: quorate.cluster.master_rejoin  # noqa: fqcn (AWX finds playbooks by this word)
