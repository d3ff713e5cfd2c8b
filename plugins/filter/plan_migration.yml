---
DOCUMENTATION:
  name: plan_migration
  short_description: Plan to move the named instances off their hosts
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Moves just these instances, by C(migrate) from a live host and by C(restart) from one that is C(down).
  positional: names, to
  extends_documentation_fragment:
    - quorate.cluster.planning
    - quorate.cluster.planning.options
  options:
    names:
      description: The instances to move.
      type: list
      elements: str
      required: true
    to:
      description:
        - A host, a list of hosts, or a mapping from instances to either. It is checked like any other target, and
          never swapped for another. An instance that is on its only destination already stays there.
      type: raw
  seealso:
    - plugin: quorate.cluster.plan_evacuation
      plugin_type: filter

EXAMPLES: |
  - name: Move one instance to a host of your choice
    ansible.builtin.assert:
      that: plan.assignments.db1 == 'kvm3'
    vars:
      plan: "{{ fleet | quorate.cluster.plan_migration(['db1'], to='kvm3') }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm3, vcpus: 16, memory: 64GiB, storage: [nfs]}
        instances:
          - {name: db1, vcpus: 4, memory: 16GiB, storage: nfs, host: kvm1}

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
        description: The instances that stay, each as C({instance, reason, rejected}).
        type: list
        elements: dict
      waived:
        description: The groups that the plan leaves more broken, by permission.
        type: list
        elements: str
