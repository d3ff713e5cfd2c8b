---
DOCUMENTATION:
  name: plan_rolling
  short_description: Plan to empty every host in turn, in few batches
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Each batch is as large as capacity, C(max_unavailable) and O(max_batch) allow. Each plan starts where the last
      ended, with the instances that it stopped running again.
    - A host that cannot be emptied comes last, in a batch of its own whose plan says what stands in the way.
  positional: hosts, max_batch
  extends_documentation_fragment:
    - quorate.cluster.planning
    - quorate.cluster.planning.options
  options:
    hosts:
      description: The hosts to visit. By default, all that are C(up) or in C(maintenance).
      type: list
      elements: str
    max_batch:
      description: The most hosts in one batch. No limit by default.
      type: int
  seealso:
    - plugin: quorate.cluster.plan_evacuation
      plugin_type: filter

EXAMPLES: |
  - name: Reboot three hosts and keep the databases apart throughout
    ansible.builtin.assert:
      that: round.complete and round.batches | length == 3
    vars:
      round: "{{ fleet | quorate.cluster.plan_rolling }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm3, vcpus: 16, memory: 64GiB, storage: [nfs]}
        groups:
          - {name: db, policy: anti-affinity}
        instances:
          - {name: db1, vcpus: 4, memory: 16GiB, storage: nfs, groups: [db], host: kvm1}
          - {name: db2, vcpus: 4, memory: 16GiB, storage: nfs, groups: [db], host: kvm2}

RETURN:
  _value:
    description: The batches.
    type: dict
    contains:
      complete:
        description: Whether the plan of every batch is complete.
        type: bool
      batches:
        description: Each as C({hosts, plan}), with a plan as P(quorate.cluster.plan_evacuation#filter) gives it.
        type: list
        elements: dict
      skipped:
        description: The hosts that were left out because they are C(unknown) or C(down). Empty if O(hosts) is given.
        type: list
        elements: str
