---
DOCUMENTATION:
  name: select_hosts
  short_description: Rank the hosts that could take an instance
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Lists the hosts on which the instance would break no hard rule, best first, and counts why the others would not
      do.
    - An instance that the fleet already has keeps the keys that the request leaves out, and is looked at as if it
      were made anew.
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
    - plugin: quorate.cluster.plan_placement
      plugin_type: filter
    - plugin: quorate.cluster.spare_capacity
      plugin_type: filter

EXAMPLES: |
  - name: Find the emptiest host
    ansible.builtin.assert:
      that: choice.hosts[0].name == 'kvm2'
    vars:
      choice: "{{ fleet | quorate.cluster.select_hosts({'vcpus': 2, 'memory': '8GiB'}) }}"
      fleet:
        hosts:
          - {name: kvm1, vcpus: 16, memory: 64GiB, storage: [nfs]}
          - {name: kvm2, vcpus: 16, memory: 64GiB, storage: [nfs]}
        instances:
          - {name: db1, vcpus: 4, memory: 16GiB, storage: nfs, host: kvm1}

RETURN:
  _value:
    description: The choice.
    type: dict
    contains:
      hosts:
        description: Each valid host as C({name, score}), the highest score first.
        type: list
        elements: dict
      rejected:
        description: How many hosts were refused for each cause. A host counts once, under its first.
        type: dict
