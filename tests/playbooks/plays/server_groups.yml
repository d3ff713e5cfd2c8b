---
# A name in brackets is the test in Nova's functional test_server_group.py of which the tasks are the twin.
- name: Create, show, list and delete groups, from a play outside the cluster's hosts
  hosts: localhost
  gather_facts: false
  vars:
    policies: [affinity, anti-affinity, soft-affinity, soft-anti-affinity]
  tasks:
    - name: List no groups [test_get_no_groups]
      quorate.cluster.server_group_info:
      register: listed
      failed_when: listed.server_groups != []

    - name: Be refused [test_create_wrong_policy, _duplicated_policy, _multiple_policies, test_*_no_filter]
      quorate.cluster.server_group:
        name: "{{ item.name | default('g') }}"
        policies: "{{ item.policies }}"
        rules: "{{ item.rules | default(omit) }}"
        project: "{{ item.project | default(omit) }}"
        enabled_policies: "{{ item.enabled | default(omit) }}"
      register: refused
      failed_when: item.words not in refused.msg | default('')
      loop:
        - {policies: [wrong-policy], words: '"wrong-policy" is not allowed'}
        - {policies: [affinity, affinity], words: a group has exactly one}
        - {policies: [anti-affinity, affinity], words: a group has exactly one}
        - {policies: [affinity], enabled: anti-affinity, words: affinity is not in enabled_policies}
        - {policies: [anti-affinity], enabled: affinity, words: anti-affinity is not in enabled_policies}
        - {policies: [soft-affinity], enabled: [affinity, anti-affinity], words: is not in enabled_policies}
        - {policies: [soft-anti-affinity], enabled: soft-affinity, words: is not in enabled_policies}
        - {policies: [affinity], rules: {max_server_per_host: 2}, words: only for anti-affinity}
        - {policies: [anti-affinity], rules: {max_server_per_host: "0"}, words: is too small}
        - {policies: [affinity], project: frozen, words: "Quota exceeded: the project frozen may have 0 groups"}
        - {policies: [affinity], name: declared, words: is declared otherwise in quorate_groups}

    - name: Create a group in check mode
      quorate.cluster.server_group: {name: g, policy: Anti_Affinity}
      check_mode: true
      diff: true
      register: checked

    - name: See that neither the refusals nor the check made a ledger
      quorate.cluster.ledger_info:
      register: ledger
      failed_when: ledger.exists or ledger.location != hostvars.kvm1.quorate_ledger

    - name: Get no fleet without a ledger
      quorate.cluster.fleet_info:
      register: refused
      failed_when: "'does not exist' not in refused.msg | default('')"

    - name: Create a group of each policy [test_create_and_delete_groups]
      quorate.cluster.server_group: {name: "{{ item }}", policy: "{{ item }}"}
      loop: "{{ policies }}"
      register: created

    - name: Create one in another project, as Nova spells it [test_get_groups_all_projects]
      quorate.cluster.server_group:
        name: !unsafe "it's {{ 7 }} <é>"
        policies: anti-affinity
        rules: {max_server_per_host: "2"}
        project: other
      register: other

    - name: Create one again
      quorate.cluster.server_group: {name: affinity, policy: affinity}
      register: again

    - name: List by project, by name and by id
      quorate.cluster.server_group_info:
        project: "{{ item.project | default(omit) }}"
        all_projects: "{{ item.all | default(omit) }}"
        name: "{{ item.name | default(omit) }}"
        id: "{{ item.id | default(omit) }}"
      register: listed
      failed_when: listed.server_groups | sort(attribute='id') != item.expected | sort(attribute='id')
      vars:
        own: "{{ created.results | map(attribute='server_group') }}"
      loop:
        - {expected: "{{ own }}"}
        - {project: other, expected: ["{{ other.server_group }}"]}
        - {all: "yes", expected: "{{ [own, other.server_group] | flatten }}"}
        - {name: affinity, expected: "{{ own[:1] }}"}
        - {id: "{{ other.server_group.id }}", expected: ["{{ other.server_group }}"]}
        - {name: affinity, project: other, expected: []}

    - name: Limit how many members move at once
      quorate.cluster.server_group: {name: anti-affinity, max_moving: 1}
      diff: true
      register: edited

    - name: Fail to change a policy
      quorate.cluster.server_group: {name: affinity, policy: anti-affinity}
      register: refused
      failed_when: "'cannot be changed to anti-affinity' not in refused.msg | default('')"

    - name: Read the fleet
      quorate.cluster.fleet_info:
      register: cluster

    - name: Delete one in check mode
      quorate.cluster.server_group: {name: affinity, state: absent}
      check_mode: true
      register: spared

    - name: Delete them by id, one of them twice
      quorate.cluster.server_group: {id: "{{ item.server_group.id }}", state: absent}
      loop: "{{ created.results + [again] }}"
      diff: true
      register: deleted

    - name: Read what is left
      quorate.cluster.ledger_info: {tables: groups}
      register: ledger

    - name: Check the results
      ansible.builtin.assert:
        that:
          - checked is changed and checked.server_group.id is none and checked.diff.before == {}
          - checked.diff.after.g.policy == 'anti-affinity'
          - created.results | map(attribute='changed') is all
          - created.results | map(attribute='server_group.policy') | list == policies
          - created.results | map(attribute='server_group.id') | unique | length == 4
          - created.results | map(attribute='server_group.members') | flatten == []
          - other.server_group.max_per_scope == 2 and '{ 7 }' in other.server_group.name
          - again is not changed and again.server_group == created.results[0].server_group
          - edited is changed and edited.server_group.id == created.results[1].server_group.id
          - edited.diff.after['anti-affinity'] == edited.diff.before['anti-affinity'] | combine(dict(max_moving=1))
          - cluster.fleet.groups | length == 5 and cluster.fleet.flavors.small.memory_mb == 2048
          - spared is changed
          - deleted.results | map(attribute='changed') | list == [true, true, true, true, false]
          - deleted.results[0].diff.before.affinity.policy == 'affinity' and deleted.results[0].diff.after == {}
          - ledger.tables.groups | list == [other.server_group.name]
          - ledger.lease is none and ledger.counts.groups == 1 and ledger.store == 'sqlite'
