---
# The demo's cluster. run.py adds how to reach each host, and its fence.
quorate_hosts:
  hosts:
    kvm1: {rack: left}
    kvm2: {rack: left}
    kvm3: {rack: right}
    kvm4: {rack: right}
  vars:
    quorate_host: {vcpus: 8, memory: 32GiB, rack: "{{ rack }}", storage: [nfs]}
    quorate_provider: process
    quorate_heal: {grace: 3s}
    quorate_flavors:
      small: {vcpus: 1, memory: 2GiB}
      large: {vcpus: 4, memory: 8GiB}
    quorate_groups:
      web: {policy: anti-affinity}
      mail: {policy: anti-affinity, scope: rack}
      shop: {policy: affinity}
    quorate_instances:
      web: {count: 2, flavor: small, groups: [web], storage: nfs, spec: &sleep {command: [sleep, "900"]}}
      mail: {count: 2, flavor: large, groups: [mail], storage: nfs, spec: *sleep}
      shop: {flavor: small, groups: [shop], storage: nfs, spec: *sleep}
      cache: {flavor: small, groups: [shop], storage: nfs, spec: *sleep}

quorate_voters:
  hosts:
    kvm2:
    kvm3:
    kvm4:
  vars:
    quorate_master:
      name: db
      service: command
      commands:
        promote: touch {{ (quorate_state_dir ~ '/serving') | quote }}
        stop: rm -f {{ (quorate_state_dir ~ '/serving') | quote }}
        serving: test -e {{ (quorate_state_dir ~ '/serving') | quote }}
