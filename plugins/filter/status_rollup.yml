---
DOCUMENTATION:
  name: status_rollup
  short_description: Sum up the members of a status in KubeDirector's seven flags
  version_added: 1.0.0
  author: Quorate maintainers (!UNKNOWN)
  description:
    - Works out C(memberStateRollup) from the C(state) and C(stateDetail) of the members.
      A flag is true if any member of any role meets its rule.
  options:
    _input:
      description: A status, or a whole resource that holds one under C(status).
      type: dict
      required: true
    roles:
      description: Where the roles are, seen from the status, as a key or a JMESPath expression.
      type: str
      default: roles
    members:
      description: Where the members are, seen from a role, as a key or a JMESPath expression.
      type: str
      default: members
  seealso:
    - plugin: quorate.cluster.compact_status
      plugin_type: filter

EXAMPLES: |
  - name: Notice a member that is down
    ansible.builtin.assert:
      that: (status | quorate.cluster.status_rollup).membersDown
    vars:
      status:
        roles:
          - statefulSet: db
            members:
              - {pod: db-1, state: configured, stateDetail: {lastKnownContainerState: terminated}}

RETURN:
  _value:
    description: All seven flags.
    type: dict
    contains:
      membershipChanging:
        description: A member is being deleted, or is being created for the first time.
        type: bool
      membersRestarting:
        description: A member that has a C(lastConfiguredContainer) is being created again.
        type: bool
      membersDown:
        description: A member that should run is C(terminated), C(unresponsive) or C(absent).
        type: bool
      membersInitializing:
        description: A member is C(initializing).
        type: bool
      membersWaiting:
        description: A member is C(waiting), or is C(create pending) and C(absent).
        type: bool
      membersNotScheduled:
        description: A member is C(create pending) and C(absent), and has a C(schedulingErrorMessage).
        type: bool
      configErrors:
        description: A member's state is C(config error).
        type: bool
