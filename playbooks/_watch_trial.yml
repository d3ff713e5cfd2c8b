---
# Private: the job `watch` runs this with a service's settings, before it installs them.
- name: Log in as the service would
  hosts: "~^quorate_(hosts|voters)$"
  gather_facts: false
  tasks:
    - name: Run a module
      ansible.builtin.ping:
      register: __quorate_login
      ignore_errors: true
      ignore_unreachable: true
      timeout: 60

- name: Tell the job what the service would find
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the inventory
      quorate.cluster._watch_targets:
        trial: true
