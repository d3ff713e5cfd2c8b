---
DOCUMENTATION:
  name: plan_placement
  short_description: Plan a batch of instances as a whole
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - A new name is created. A known one is brought to what is asked (resize, rebuild on a new C(image), start, stop,
      delete), in place where it can be. Instances that are not named stay where they are.
    - A batch over a quota lists every request in C(unplaced) and has no waves.
  positional: requests
  extends_documentation_fragment:
    - quorate.cluster.planning
    - quorate.cluster.planning.options
  options:
    requests:
      description:
        - Instances' keys without C(host), as a list or as a mapping by name. A known instance keeps the keys that its
          request leaves out. C(count) asks for several, and C(state=absent) deletes.
      type: raw
      required: true
  seealso:
    - plugin: quorate.cluster.select_hosts
      plugin_type: filter
    - plugin: quorate.cluster.plan_migration
      plugin_type: filter

EXAMPLES: |
  - name: Place a second database away from the first
    ansible.builtin.assert:
      that: plan.assignments.db2 == 'kvm2'
    vars:
      plan: "{{ fleet | quorate.cluster.plan_placement(requests, strategy='pack') }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 16, memory: 64GiB, storage: [nfs]}
        groups:
          - {name: db, policy: anti-affinity}
        instances:
          - {name: db1, vcpus: 4, memory: 16GiB, storage: nfs, groups: [db], host: kvm1}
      requests:
        - {name: db2, vcpus: 4, memory: 16GiB, groups: [db]}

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
        description: The requests that are not met, each as C({instance, reason, rejected}).
        type: list
        elements: dict
      waived:
        description: The groups that the plan leaves more broken, by permission.
        type: list
        elements: str
