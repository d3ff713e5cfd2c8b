---
all:
  vars:
    folder: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/hosts"
    local_host: "{{ playbook_dir }}/../../../demo/local_host.py"
quorate_hosts:
  hosts:
    kvm1:
    kvm2:
    kvm3:
    kvm4:
  vars:
    ansible_connection: local
    ansible_pipelining: true
    ansible_python_interpreter: "{{ folder }}/{{ inventory_hostname }}/python"
    quorate_state_dir: "{{ folder }}/{{ inventory_hostname }}/state"
    quorate_fence:
      agent: "{{ folder }}/{{ inventory_hostname }}/fence"
      options: {plug: "{{ folder }}/{{ inventory_hostname }}"}
      via: kvm4
    quorate_host: {vcpus: 4, memory: 8GiB, storage: [nfs]}
    quorate_provider: process
    quorate_ledger: "{{ folder }}/ledger.db"
    quorate_groups:
      web: {policy: anti-affinity}
    quorate_instances:
      web: {count: 2, vcpus: 1, memory: 1GiB, storage: nfs, groups: [web], spec: {command: [sleep, "900"]}}
