---
DOCUMENTATION:
  name: rtt
  short_description: Estimate the round trip between two nodes from their coordinates
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Gives what C(consul rtt) prints, by Serf's formula. Letter case in names does not matter.
    - Fails if a node has no coordinate, if the two share no segment, or if they could not reach each other.
  positional: a, b
  options:
    _input:
      description:
        - Coordinates from P(quorate.cluster.fit_coordinates#filter), M(quorate.cluster.coordinate_info), or Consul's
          C(/v1/coordinate/nodes) or C(/v1/coordinate/datacenters), parsed or as JSON text.
      type: raw
      required: true
    a:
      description: One node. In a list of datacenters, C(node.datacenter) serves too.
      type: str
      required: true
    b:
      description: The other node.
      type: str
      required: true
  seealso:
    - plugin: quorate.cluster.nearest
      plugin_type: filter

EXAMPLES: |
  - name: Estimate a round trip
    ansible.builtin.assert:
      that: coordinates | quorate.cluster.rtt('kvm1', 'kvm2') | round(3) == 7
    vars:
      coordinates:
        - {Node: kvm1, Coord: {Vec: [0, 0], Height: 0.001}}
        - {Node: kvm2, Coord: {Vec: [0.003, 0.004], Height: 0.001}}

RETURN:
  _value:
    description: Milliseconds.
    type: float
