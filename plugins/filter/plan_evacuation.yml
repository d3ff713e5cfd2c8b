---
DOCUMENTATION:
  name: plan_evacuation
  short_description: Plan to empty hosts
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Instances leave a live host by C(migrate), and one that is C(down) by C(restart). Others move only to make room.
      An instance with C(on_drain=stop) is stopped and waits on its host.
    - Nothing leaves a host whose state is C(unknown).
  positional: hosts
  extends_documentation_fragment:
    - quorate.cluster.planning
    - quorate.cluster.planning.options
  options:
    hosts:
      description: The hosts to empty. They take nothing from each other.
      type: list
      elements: str
      required: true
  seealso:
    - plugin: quorate.cluster.plan_migration
      plugin_type: filter
    - plugin: quorate.cluster.plan_rolling
      plugin_type: filter
    - plugin: quorate.cluster.audit_fleet
      plugin_type: filter

EXAMPLES: |
  - name: Empty a host and keep the databases apart
    ansible.builtin.assert:
      that: plan.assignments.db1 == 'kvm3'
    vars:
      plan: "{{ fleet | quorate.cluster.plan_evacuation(['kvm1']) }}"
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
        description: The instances that stay, bar those that are stopped for the drain, each as C({instance, reason, rejected}).
        type: list
        elements: dict
      waived:
        description: The groups that the plan leaves more broken, by permission.
        type: list
        elements: str
