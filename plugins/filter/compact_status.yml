---
DOCUMENTATION:
  name: compact_status
  short_description: Drop the roles and members of a status that are marked as done
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Returns a copy of the status without the roles whose C(statefulSet) is empty and the members whose C(pod) is empty,
      as KubeDirector compacts a status before it writes it back.
    - The order, unknown fields and a role that is left with no members are kept.
    - Each option is a key, or a JMESPath expression (which needs the Python library jmespath on the controller).
      A marker is empty if it is missing, null, false, or an empty string, list or mapping.
  options:
    _input:
      description: A status, or a whole resource that holds one under C(status).
      type: dict
      required: true
    roles:
      description: Where the roles are, seen from the status. An expression may point at several lists.
      type: str
      default: roles
    role_marker:
      description: What is empty in a role that is done.
      type: str
      default: statefulSet
    members:
      description: Where the members are, seen from a role.
      type: str
      default: members
    member_marker:
      description: What is empty in a member that is done.
      type: str
      default: pod
  seealso:
    - plugin: quorate.cluster.status_rollup
      plugin_type: filter

EXAMPLES: |
  - name: Drop a member that is done
    ansible.builtin.assert:
      that: (status | quorate.cluster.compact_status).roles[0].members | map(attribute='pod') | list == ['web-1']
    vars:
      status:
        roles:
          - {id: web, statefulSet: web, members: [{pod: web-1}, {pod: ""}]}

  - name: Compact a status of another shape
    ansible.builtin.assert:
      that: compacted.site.pools[0].nodes | length == 1
    vars:
      status:
        site:
          pools:
            - {name: web, nodes: [{phase: ready}, {phase: gone}]}
      compacted: >-
        {{ status | quorate.cluster.compact_status(
             roles='site.pools', role_marker='name', members='nodes', member_marker="phase != 'gone'") }}

RETURN:
  _value:
    description: The compacted copy, a whole resource if the input was one.
    type: dict
