---
DOCUMENTATION:
  name: nearest
  short_description: List the other nodes by their distance from one
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - A stable sort by P(quorate.cluster.rtt#filter). Nodes with no distance from the origin go last.
    - As in Consul, an origin with no coordinate leaves the order alone, and is no error.
  positional: origin
  options:
    _input:
      description: Coordinates, in any form that P(quorate.cluster.rtt#filter) reads.
      type: raw
      required: true
    origin:
      description: The node to measure from.
      type: str
      required: true

EXAMPLES: |
  - name: Find the nearest neighbour
    ansible.builtin.assert:
      that: coordinates | quorate.cluster.nearest('kvm1') | first == 'kvm3'
    vars:
      coordinates:
        - {Node: kvm1, Coord: {Vec: [0, 0]}}
        - {Node: kvm2, Coord: {Vec: [0.003, 0.004]}}
        - {Node: kvm3, Coord: {Vec: [0.001, 0]}}

RETURN:
  _value:
    description: The other nodes' names, nearest first. One that several datacenters share ends in C(.datacenter).
    type: list
    elements: str
