---
# ansible-rulebook -i inventory.yml -r quorate.cluster.heal
- name: Heal the cluster
  hosts: all,localhost # this becomes --limit, and Ansible refuses one that has no host of the inventory
  execution_strategy: parallel # a change must not wait for the run before it
  sources:
    - quorate.cluster.watch:
        check: "{{ quorate_watch.check | default(false) if quorate_watch is defined else false }}"
        interval: "{{ quorate_watch.interval | default(60) if quorate_watch is defined else 60 }}"
  rules:
    - name: Run heal
      condition: event.quorate.reason is defined
      action:
        run_playbook:
          name: quorate.cluster._watch_relay
