---
DOCUMENTATION:
  name: plan_rebalance
  short_description: Plan to fix broken rules and even the load
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - First fixes the audit's C(overcommitted), C(group_broken) and C(misplaced), and empties hosts in C(maintenance),
      in the fewest moves. Then returns instances C(home) and evens the hosts' use of vCPUs and memory.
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
