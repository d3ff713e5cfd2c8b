---
DOCUMENTATION:
  name: audit_fleet
  short_description: Find broken rules, and hosts or racks that could not be lost
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Whether a host could be lost is answered by P(quorate.cluster.plan_evacuation#filter) itself, with groups and
      fragmentation.
  extends_documentation_fragment:
    - quorate.cluster.planning
  options:
    spare_for:
      description:
        - What is lost at once. It is V(host), V(rack), V(zone), V(cell) or a label's key.
        - A host that lacks the key is lost alone. A key that no host has is an error.
        - With V(cell), instances may restart in another cell, as with the planners' C(cross_cell).
      type: str
      default: host
  seealso:
    - plugin: quorate.cluster.plan_rebalance
      plugin_type: filter
    - plugin: quorate.cluster.spare_capacity
      plugin_type: filter

EXAMPLES: |
  - name: See that either host could be lost
    ansible.builtin.assert:
      that: audit.ok
    vars:
      audit: "{{ fleet | quorate.cluster.audit_fleet }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 16, memory: 64GiB, storage: [nfs]}
        instances:
          - {name: db1, vcpus: 4, memory: 16GiB, storage: nfs, host: kvm1}
          - {name: web1, vcpus: 4, memory: 32GiB, storage: nfs, host: kvm2}

RETURN:
  _value:
    description: The audit.
    type: dict
    contains:
      ok:
        description: Whether there are no findings.
        type: bool
      findings:
        description:
          - Each as C({kind, subject, message}).
          - The subject of C(overcommitted) and C(no_spare_capacity) is a host, that of C(group_broken) and
            C(group_unknown) a group, and that of C(misplaced) an instance.
          - With O(spare_for), the subject of C(no_spare_capacity) is the rack, or whatever else would be lost.
        type: list
        elements: dict
