---
DOCUMENTATION:
  name: spare_capacity
  short_description: Count how many more instances like this one fit
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Counts under every hard rule, with groups and quotas.
  positional: request
  extends_documentation_fragment:
    - quorate.cluster.planning
    - quorate.cluster.planning.options
  options:
    request:
      description: An instance's keys, without C(host). It needs no C(name).
      type: dict
      required: true
  seealso:
    - plugin: quorate.cluster.select_hosts
      plugin_type: filter
    - plugin: quorate.cluster.audit_fleet
      plugin_type: filter

EXAMPLES: |
  - name: Count the room for instances of 24 GiB
    ansible.builtin.assert:
      that: room | int == 4
    vars:
      room: "{{ fleet | quorate.cluster.spare_capacity({'vcpus': 2, 'memory': '24GiB'}) }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 16, memory: 64GiB, storage: [nfs]}
        instances:
          - {name: db1, vcpus: 4, memory: 16GiB, storage: nfs, host: kvm1}

RETURN:
  _value:
    description: How many more fit.
    type: int
