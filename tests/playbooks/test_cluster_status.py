from support.playbook import run

STORY = """
- hosts: localhost
  gather_facts: false
  vars:
    first:
      zone: !unsafe "{{ 6 * 7 }}"
      roles:
        - {id: old, statefulSet: ""}
        - {id: web, statefulSet: s, members: [{pod: a}, {pod: ""}, {pod: b, state: config error}, {pod: c}]}
  tasks:
    - {quorate.cluster.cluster_status: {name: app, status: "{{ first }}"}, check_mode: true, register: tried}
    - {quorate.cluster.cluster_status_info: {name: app}, register: nothing}
    - {quorate.cluster.cluster_status: {name: app, status: "{{ first }}"}, register: made}
    - {quorate.cluster.cluster_status: {name: app, status: "{{ first }}"}, register: again}
    - {quorate.cluster.cluster_status: {name: app, done_members: c, rollup: "yes"}, diff: true, register: marked}
    - quorate.cluster.cluster_status: {name: app, status: "{{ first }}", revision: "{{ made.revision }}"}
      ignore_errors: true
      register: stale
    - {quorate.cluster.cluster_status: {name: app, status: {}}, ignore_errors: true, register: blind}
    - {quorate.cluster.cluster_status: {name: app, status: {roles: [{members: 3}]}}, ignore_errors: true, register: bad}
    - {quorate.cluster.cluster_status: {name: app, revison: 1}, ignore_errors: true, register: typo}
    - {quorate.cluster.cluster_status: {name: other}, ignore_errors: true, register: missing}
    - {quorate.cluster.cluster_status_info: {name: app, query: "roles[].members[].pod"}, register: read}
    - {quorate.cluster.cluster_status_info: {query: "roles["}, ignore_errors: true, register: query}
    - quorate.cluster.cluster_status:
        name: app
        status: {site: {pools: [{name: p, nodes: [{up: true}, {up: false}]}]}}
        revision: "{{ read.revision }}"
        roles: site.pools
        role_marker: name
        members: nodes
        member_marker: up
      register: nested
    - {quorate.cluster.cluster_status: {name: app, status: {}, force: true}, register: forced}
    - {quorate.cluster.cluster_status: {name: app, state: absent}, register: removed}
    - {quorate.cluster.cluster_status_info: {}, register: own}
    - ansible.builtin.assert:
        that:
          - tried is changed and not nothing.exists and nothing.revision == 0
          - made is changed and made.status.roles | map(attribute='id') | list == ['web']
          - again is not changed and again.revision == made.revision
          - marked.revision > made.revision and marked.status.memberStateRollup.configErrors
          - stale is failed and 'is newer than the one you read' in stale.msg
          - blind is failed and 'exists already' in blind.msg
          - bad.msg.startswith('roles[0].members')
          - "'did you mean revision' in typo.msg"
          - "'none is stored' in missing.msg"
          - read.result == ['a', 'b'] and read.revision == marked.revision and '6 * 7' in read.status.zone
          - "'is not JMESPath' in query.msg"
          - nested.status.site.pools[0].nodes | length == 1
          - forced.status == {}
          - removed is changed and removed.status is none
          - not own.exists and own.status.roles == [] and own.history == []
"""


def test_a_users_status_is_compacted_and_never_overwritten_by_an_older_one(tmp_path):
    (tmp_path / "story.yml").write_text(STORY)
    outcome = run(tmp_path / "story.yml", "localhost,", "-c", "local", folder=tmp_path).succeeded()
    assert '"pod": "c"' in outcome.output  # the difference
