---
DOCUMENTATION:
  name: fit_coordinates
  short_description: Fit network coordinates to measured round trips
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Returns coordinates in the shape of Consul's C(/v1/coordinate/nodes), from which the round trip of any pair can be
      estimated. Some 16 samples for each node are enough, and a few wrong ones do little harm.
    - The same samples give the same result, in any order. The samples of one pair, in either direction, count as
      their median.
    - A node with no successful probe gets no entry. Nodes that no chain of round trips connects get different
      segments. A pair whose probes all failed is listed under C(Unreachable). None of these has a distance.
  requirements:
    - numpy, on the controller
  options:
    _input:
      description:
        - At most 2,000,000 of C({source, target, rtt_ms}), as M(quorate.cluster.rtt_info) returns them.
        - C(rtt_ms) is from 0 to 10000, or null for a probe that failed.
      type: list
      elements: dict
      required: true
  seealso:
    - plugin: quorate.cluster.rtt
      plugin_type: filter
    - module: quorate.cluster.coordinate

EXAMPLES: |
  - name: Fit three hosts
    ansible.builtin.assert:
      that: samples | quorate.cluster.fit_coordinates | quorate.cluster.nearest('kvm1') == ['kvm3', 'kvm2']
    vars:
      samples:
        - {source: kvm1, target: kvm2, rtt_ms: 12.1}
        - {source: kvm1, target: kvm3, rtt_ms: 0.3}
        - {source: kvm2, target: kvm3, rtt_ms: 12.2}
        - {source: kvm1, target: kvm4, rtt_ms: null}

RETURN:
  _value:
    description: One entry for each node, by name.
    type: list
    elements: dict
    contains:
      Node:
        description: The node's name.
        type: str
      Segment:
        description: Empty for the largest connected set of nodes; V(fit-2) and so on for the others.
        type: str
      Coord:
        description: C(Vec) (8 numbers), C(Height) and C(Adjustment) in seconds, and the mean relative C(Error).
        type: dict
      Unreachable:
        description: The nodes with which every probe failed.
        type: list
        elements: str
        returned: when there are any
