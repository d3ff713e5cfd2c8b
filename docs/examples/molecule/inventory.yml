---
# Stands for your real inventory. The rehearsal does not change it.
quorate_hosts:
  hosts: {kvm1: {}, kvm2: {}, kvm3: {}}
  vars:
    ansible_user: root
    ansible_become: true
    quorate_host: {vcpus: 32, memory: 128GiB, storage: [nfs]}
    quorate_ledger: etcd://kvm1:2379,kvm2:2379,kvm3:2379
    quorate_groups:
      db: {policy: anti-affinity}
    quorate_instances:
      db:
        count: 2
        vcpus: 8
        memory: 64GiB
        image: debian-12.qcow2
        storage: nfs
        groups: [db]
        spec: {firmware: uefi}
