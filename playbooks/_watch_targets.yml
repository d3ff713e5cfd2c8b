---
# Private: the watcher runs this to follow the inventory.
- name: Tell the watcher what to probe
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the inventory
      quorate.cluster._watch_targets:
