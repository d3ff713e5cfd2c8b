---
- name: Reboot the named instances
  hosts: quorate_hosts:localhost # with localhost, a missing group fails instead of exiting 0
  gather_facts: false
  tasks:
    - name: Run the job
      ansible.builtin.import_role:
        name: quorate.cluster.reboot
        rolespec_validate: false # the job checks its input itself, and this would cost a task on every host
