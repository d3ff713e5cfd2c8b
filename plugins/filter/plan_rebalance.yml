---
DOCUMENTATION:
  name: plan_rebalance
  short_description: Plan to fix broken rules and even the load
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - First fixes the audit's C(overcommitted), C(group_broken) and C(misplaced), and empties hosts in C(maintenance),
      in the fewest moves. Then returns instances C(home) and evens the hosts' use of vCPUs and memory.
    - With O(by=load) it does not even sizes, but relieves the hosts that are short of CPU, or soon will be, by the
      instances' C(load).
    - With no O(max_moves), a rebalance of its own result is empty.
  positional: max_moves, repair_only
  extends_documentation_fragment:
    - quorate.cluster.planning
    - quorate.cluster.planning.options
  options:
    max_moves:
      description: The most moves that the whole plan may take. No limit by default.
      type: int
    repair_only:
      description: Stop after fixing.
      type: bool
      default: false
    by:
      description: What to balance, after fixing.
      type: str
      choices:
        size: The vCPUs and memory that are assigned.
        load:
          - The CPUs that are busy. An instance's C(load) is a number, or recent samples with the newest last; without
            one it counts as idle. A host's C(unmanaged_load) is read likewise.
          - A move must be worth its cost in memory and local disk, and an instance that is C(resting) stays.
      default: size
  seealso:
    - plugin: quorate.cluster.audit_fleet
      plugin_type: filter

EXAMPLES: |
  - name: Part two databases that share a host
    ansible.builtin.assert:
      that: plan.complete and plan.assignments | length == 1
    vars:
      plan: "{{ fleet | quorate.cluster.plan_rebalance(repair_only=true) }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 16, memory: 64GiB, storage: [nfs]}
        groups:
          - {name: db, policy: anti-affinity}
        instances:
          - {name: db1, vcpus: 4, memory: 16GiB, storage: nfs, groups: [db], host: kvm1}
          - {name: db2, vcpus: 4, memory: 16GiB, storage: nfs, groups: [db], host: kvm1}

  - name: Part two busy guests, and move the one with less memory
    ansible.builtin.assert:
      that: "plan.assignments == {'web': 'kvm2'}"
    vars:
      plan: "{{ fleet | quorate.cluster.plan_rebalance(by='load') }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 8, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 8, memory: 64GiB, storage: [nfs]}
        instances:
          - {name: db, vcpus: 8, memory: 32GiB, storage: nfs, load: 5, host: kvm1}
          - {name: web, vcpus: 8, memory: 4GiB, storage: nfs, load: [4.5, 5.2, 4.9], host: kvm1}

RETURN:
  _value:
    description: A plan. One that cannot be complete holds the best safe part.
    type: dict
    contains:
      complete:
        description: Whether C(unplaced) is empty.
        type: bool
      assignments:
        description: The final host of each instance that is created or moved.
        type: dict
      waves:
        description: Lists of steps, each C({action, instance, source, target}). A wave is safe in any order.
        type: list
        elements: list
      unplaced:
        description: The instances whose fault remains, each as C({instance, reason, rejected}).
        type: list
        elements: dict
      waived:
        description: The groups that the plan leaves more broken, by permission.
        type: list
        elements: str
