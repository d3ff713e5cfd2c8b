---
- name: Run the job master_init
  import_playbook: quorate.cluster.master_init  # noqa: fqcn (AWX finds playbooks by this word)
