---
# awx import -f yaml < templates.yml
# The import passes over `yours`, `questions` and `common`, which only hold what the rest refers to.

# Edit these. Each must exist in AWX already.
yours:
  - &organization {type: organization, name: Default}
  - &project {type: project, name: Quorate, organization: *organization}
  - &inventory {type: inventory, name: KVM hosts, organization: *organization}
  - &environment {type: execution_environment, name: Quorate}
  - &credentials
    - type: credential
      name: KVM hosts
      organization: *organization
      credential_type: {type: credential_type, name: Machine, kind: ssh}
    - type: credential
      name: Quorate fence
      organization: *organization
      credential_type: {type: credential_type, name: Quorate fence, kind: cloud}
    - type: credential  # remove it if the ledger is at host:/path
      name: Quorate etcd
      organization: *organization
      credential_type: {type: credential_type, name: Quorate etcd, kind: cloud}

questions:
  - &lines {type: textarea, question_description: "One name a line, or names with commas between"}
  - &names {<<: *lines, required: false}
  - &line {type: text, required: false, question_description: ""}
  - &switch {type: multiplechoice, required: false, question_description: "", choices: ["no", "yes"]}
  - &hosts {<<: *lines, variable: quorate_target, question_name: Hosts, required: true}
  - &some_hosts {<<: *names, variable: quorate_target, question_name: Hosts (all if empty)}
  - &instances {<<: *lines, variable: quorate_target, question_name: Instances, required: true}
  - &retired {<<: *lines, variable: quorate_target, question_name: Retired hosts or instances, required: true}
  - &confirm {<<: *names, variable: quorate_confirm, question_name: "Instances that may be deleted, rebuilt or changed"}
  - &fenced {<<: *names, variable: quorate_confirm_fenced, question_name: Hosts that you have switched off by hand}
  - &waive {<<: *names, variable: quorate_waive, question_name: Hard groups that may be broken for this run}
  - &partial {<<: *switch, variable: quorate_allow_partial, question_name: Do the safe part of an incomplete plan}
  - &to_host {<<: *line, variable: quorate_destination, question_name: Destination host (chosen if empty)}
  - &max_moves {<<: *line, variable: quorate_max_moves, question_name: Most moves (no limit if empty)}
  - &repair_only {<<: *switch, variable: quorate_repair_only, question_name: Only fix broken rules}
  - &by {<<: *switch, variable: quorate_by, question_name: Balance by (size if empty), choices: [size, load]}
  - &max_batch {<<: *line, variable: quorate_max_batch, question_name: Most hosts in a batch (no limit if empty)}
  - &to_ledger {type: text, variable: quorate_destination, question_name: "Backup, as host:/path", required: true}
  - &candidate {<<: *line, variable: quorate_candidate, question_name: New master (chosen if empty)}
  - &recopy {<<: *names, variable: quorate_confirm, question_name: Hosts to copy afresh from the master}
  - &accept_loss {<<: *switch, variable: quorate_accept_loss, question_name: Accept the loss of recent writes}
  - &reason {<<: *line, variable: quorate_reason, question_name: Reason, required: true}
  - &to_file {type: text, variable: quorate_destination, question_name: File to write, required: true}
  - &until {<<: *line, variable: quorate_until, question_name: "End, such as 2h (none if empty)"}

common:
  - &template
    project: *project
    inventory: *inventory
    execution_environment: *environment
    job_type: run
    ask_job_type_on_launch: true
    ask_inventory_on_launch: true
    allow_simultaneous: true  # the ledger's lease orders the runs, and lets an evacuation overtake a drain
    job_slice_count: 1
  - &with_survey {<<: *template, survey_enabled: true}
  - &workflow
    organization: *organization
    ask_inventory_on_launch: true
    allow_simultaneous: true
    survey_enabled: true
  - &approval {name: Approve the plan, description: Read the summary of the check first, timeout: 3600}

job_templates:
  - <<: *with_survey
    name: Quorate prepare
    natural_key: {type: job_template, name: Quorate prepare, organization: *organization}
    description: Make a bare host ready
    playbook: playbooks/prepare.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*some_hosts]}

  - <<: *with_survey
    name: Quorate adopt
    natural_key: {type: job_template, name: Quorate adopt, organization: *organization}
    description: Take existing hosts and guests into the ledger
    playbook: playbooks/adopt.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*fenced]}

  - <<: *with_survey
    name: Quorate export
    natural_key: {type: job_template, name: Quorate export, organization: *organization}
    description: Write the adopted guests as a variables file
    playbook: playbooks/export.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*to_file]}

  - <<: *with_survey
    name: Quorate place
    natural_key: &place {type: job_template, name: Quorate place, organization: *organization}
    description: Bring instances to what the inventory asks
    playbook: playbooks/place.yml
    related:
      credentials: *credentials
      survey_spec: &place_survey {name: "", description: "", spec: [*confirm, *partial]}

  - <<: *with_survey
    name: Quorate migrate
    natural_key: {type: job_template, name: Quorate migrate, organization: *organization}
    description: Move the named instances
    playbook: playbooks/migrate.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*instances, *to_host, *waive]}

  - <<: *with_survey
    name: Quorate drain
    natural_key: &drain {type: job_template, name: Quorate drain, organization: *organization}
    description: Empty live hosts
    playbook: playbooks/drain.yml
    related:
      credentials: *credentials
      survey_spec: &drain_survey {name: "", description: "", spec: [*hosts, *waive, *partial]}

  - <<: *with_survey
    name: Quorate restore
    natural_key: {type: job_template, name: Quorate restore, organization: *organization}
    description: Take hosts back, and return their instances
    playbook: playbooks/restore.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*hosts]}

  - <<: *with_survey
    name: Quorate evacuate
    natural_key: &evacuate {type: job_template, name: Quorate evacuate, organization: *organization}
    description: Fence dead hosts and restart their instances elsewhere
    playbook: playbooks/evacuate.yml
    related:
      credentials: *credentials
      survey_spec: &evacuate_survey {name: "", description: "", spec: [*hosts, *fenced, *waive]}

  - <<: *with_survey
    name: Quorate rebalance
    natural_key: {type: job_template, name: Quorate rebalance, organization: *organization}
    description: Fix broken rules and even the hosts out
    playbook: playbooks/rebalance.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*by, *max_moves, *repair_only]}

  - <<: *with_survey
    name: Quorate rolling
    natural_key: &rolling {type: job_template, name: Quorate rolling, organization: *organization}
    description: Maintain hosts batch by batch
    playbook: playbooks/rolling.yml
    related:
      credentials: *credentials
      survey_spec: &rolling_survey {name: "", description: "", spec: [*some_hosts, *max_batch, *waive]}

  - <<: *with_survey
    name: Quorate start
    natural_key: {type: job_template, name: Quorate start, organization: *organization}
    description: Start what should run
    playbook: playbooks/start.yml
    related:
      credentials: *credentials
      survey_spec:
        name: ""
        description: ""
        spec:
          - <<: *some_hosts
            question_name: Hosts or instances
            question_description: All that should run, by default. Name a stopped instance to start it.

  - <<: *with_survey
    name: Quorate stop
    natural_key: {type: job_template, name: Quorate stop, organization: *organization}
    description: Shut the named instances down
    playbook: playbooks/stop.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*instances]}

  - <<: *with_survey
    name: Quorate reboot
    natural_key: {type: job_template, name: Quorate reboot, organization: *organization}
    description: Reboot the named instances
    playbook: playbooks/reboot.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*instances]}

  - <<: *with_survey
    name: Quorate forget
    natural_key: {type: job_template, name: Quorate forget, organization: *organization}
    description: Drop retired hosts or instances from the ledger
    playbook: playbooks/forget.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*retired]}

  - <<: *template
    name: Quorate status
    natural_key: {type: job_template, name: Quorate status, organization: *organization}
    description: Audit the cluster
    playbook: playbooks/status.yml
    related:
      credentials: *credentials

  - <<: *template
    name: Quorate verify
    natural_key: {type: job_template, name: Quorate verify, organization: *organization}
    description: Try the fences, migration, pools, the ledger's place and the guards
    playbook: playbooks/verify.yml
    allow_simultaneous: false  # a run clears the other's samples away
    related:
      credentials: *credentials

  - <<: *template
    name: Quorate heal
    natural_key: &heal {type: job_template, name: Quorate heal, organization: *organization}
    description: Recover what can be recovered without a person
    playbook: playbooks/heal.yml
    related:
      credentials: *credentials
      schedules:
        - name: Every minute
          natural_key: {type: schedule, name: Every minute, unified_job_template: *heal}
          rrule: DTSTART:20260101T000000Z RRULE:FREQ=MINUTELY;INTERVAL=1
          enabled: false  # it fences, so switch it on yourself

  - <<: *with_survey
    name: Quorate pause
    natural_key: {type: job_template, name: Quorate pause, organization: *organization}
    description: Keep heal from acting
    playbook: playbooks/pause.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*reason, *until]}

  - <<: *template
    name: Quorate resume
    natural_key: {type: job_template, name: Quorate resume, organization: *organization}
    description: Let heal act again
    playbook: playbooks/resume.yml
    related:
      credentials: *credentials

  - <<: *template
    name: Quorate watch
    natural_key: {type: job_template, name: Quorate watch, organization: *organization}
    description: Install the watcher's service on the group quorate_watchers
    playbook: playbooks/watch.yml
    allow_simultaneous: false  # it takes no lease
    related:
      credentials: *credentials

  - <<: *with_survey
    name: Quorate ledger_copy
    natural_key: {type: job_template, name: Quorate ledger_copy, organization: *organization}
    description: Back the ledger up
    playbook: playbooks/ledger_copy.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*to_ledger]}

  - <<: *with_survey
    name: Quorate master_init
    natural_key: {type: job_template, name: Quorate master_init, organization: *organization}
    description: Record the voters and their master
    playbook: playbooks/master_init.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*candidate]}

  - <<: *template
    name: Quorate master_check
    natural_key: {type: job_template, name: Quorate master_check, organization: *organization}
    description: Check that the voters agree
    playbook: playbooks/master_check.yml
    related:
      credentials: *credentials

  - <<: *with_survey
    name: Quorate master_switchover
    natural_key: &switchover {type: job_template, name: Quorate master_switchover, organization: *organization}
    description: Hand the master role over
    playbook: playbooks/master_switchover.yml
    related:
      credentials: *credentials
      survey_spec: &switchover_survey {name: "", description: "", spec: [*candidate]}

  - <<: *with_survey
    name: Quorate master_failover
    natural_key: &failover {type: job_template, name: Quorate master_failover, organization: *organization}
    description: Replace a lost master
    playbook: playbooks/master_failover.yml
    related:
      credentials: *credentials
      survey_spec: &failover_survey {name: "", description: "", spec: [*candidate, *fenced, *accept_loss]}

  - <<: *with_survey
    name: Quorate master_rejoin
    natural_key: {type: job_template, name: Quorate master_rejoin, organization: *organization}
    description: Take a former master back as a follower
    playbook: playbooks/master_rejoin.yml
    related:
      credentials: *credentials
      survey_spec: {name: "", description: "", spec: [*hosts, *recopy]}

  - <<: *template
    name: Quorate coordinates
    natural_key: {type: job_template, name: Quorate coordinates, organization: *organization}
    description: Measure round trips and store coordinates
    playbook: playbooks/coordinates.yml
    related:
      credentials: *credentials

# Check, approval, run. A node comes after the one that it leads to, so that it can refer to it.
workflow_job_templates:
  - <<: *workflow
    name: Quorate place with approval
    natural_key: &place_flow
      {type: workflow_job_template, name: Quorate place with approval, organization: *organization}
    related:
      survey_spec: *place_survey
      workflow_nodes:
        - identifier: run
          natural_key: &place_run
            {type: workflow_job_template_node, identifier: run, workflow_job_template: *place_flow}
          unified_job_template: *place
        - identifier: approval
          natural_key: &place_approval
            {type: workflow_job_template_node, identifier: approval, workflow_job_template: *place_flow}
          related: {create_approval_template: *approval, success_nodes: [*place_run]}
        - identifier: check
          natural_key: {type: workflow_job_template_node, identifier: check, workflow_job_template: *place_flow}
          unified_job_template: *place
          job_type: check
          related: {success_nodes: [*place_approval]}

  - <<: *workflow
    name: Quorate drain with approval
    natural_key: &drain_flow
      {type: workflow_job_template, name: Quorate drain with approval, organization: *organization}
    related:
      survey_spec: *drain_survey
      workflow_nodes:
        - identifier: run
          natural_key: &drain_run
            {type: workflow_job_template_node, identifier: run, workflow_job_template: *drain_flow}
          unified_job_template: *drain
        - identifier: approval
          natural_key: &drain_approval
            {type: workflow_job_template_node, identifier: approval, workflow_job_template: *drain_flow}
          related: {create_approval_template: *approval, success_nodes: [*drain_run]}
        - identifier: check
          natural_key: {type: workflow_job_template_node, identifier: check, workflow_job_template: *drain_flow}
          unified_job_template: *drain
          job_type: check
          related: {success_nodes: [*drain_approval]}

  - <<: *workflow
    name: Quorate evacuate with approval
    natural_key: &evacuate_flow
      {type: workflow_job_template, name: Quorate evacuate with approval, organization: *organization}
    related:
      survey_spec: *evacuate_survey
      workflow_nodes:
        - identifier: run
          natural_key: &evacuate_run
            {type: workflow_job_template_node, identifier: run, workflow_job_template: *evacuate_flow}
          unified_job_template: *evacuate
        - identifier: approval
          natural_key: &evacuate_approval
            {type: workflow_job_template_node, identifier: approval, workflow_job_template: *evacuate_flow}
          related: {create_approval_template: *approval, success_nodes: [*evacuate_run]}
        - identifier: check
          natural_key: {type: workflow_job_template_node, identifier: check, workflow_job_template: *evacuate_flow}
          unified_job_template: *evacuate
          job_type: check
          related: {success_nodes: [*evacuate_approval]}

  - <<: *workflow
    name: Quorate rolling with approval
    natural_key: &rolling_flow
      {type: workflow_job_template, name: Quorate rolling with approval, organization: *organization}
    related:
      survey_spec: *rolling_survey
      workflow_nodes:
        - identifier: run
          natural_key: &rolling_run
            {type: workflow_job_template_node, identifier: run, workflow_job_template: *rolling_flow}
          unified_job_template: *rolling
        - identifier: approval
          natural_key: &rolling_approval
            {type: workflow_job_template_node, identifier: approval, workflow_job_template: *rolling_flow}
          related: {create_approval_template: *approval, success_nodes: [*rolling_run]}
        - identifier: check
          natural_key: {type: workflow_job_template_node, identifier: check, workflow_job_template: *rolling_flow}
          unified_job_template: *rolling
          job_type: check
          related: {success_nodes: [*rolling_approval]}

  - <<: *workflow
    name: Quorate master_switchover with approval
    natural_key: &switchover_flow
      {type: workflow_job_template, name: Quorate master_switchover with approval, organization: *organization}
    related:
      survey_spec: *switchover_survey
      workflow_nodes:
        - identifier: run
          natural_key: &switchover_run
            {type: workflow_job_template_node, identifier: run, workflow_job_template: *switchover_flow}
          unified_job_template: *switchover
        - identifier: approval
          natural_key: &switchover_approval
            {type: workflow_job_template_node, identifier: approval, workflow_job_template: *switchover_flow}
          related: {create_approval_template: *approval, success_nodes: [*switchover_run]}
        - identifier: check
          natural_key: {type: workflow_job_template_node, identifier: check, workflow_job_template: *switchover_flow}
          unified_job_template: *switchover
          job_type: check
          related: {success_nodes: [*switchover_approval]}

  - <<: *workflow
    name: Quorate master_failover with approval
    natural_key: &failover_flow
      {type: workflow_job_template, name: Quorate master_failover with approval, organization: *organization}
    related:
      survey_spec: *failover_survey
      workflow_nodes:
        - identifier: run
          natural_key: &failover_run
            {type: workflow_job_template_node, identifier: run, workflow_job_template: *failover_flow}
          unified_job_template: *failover
        - identifier: approval
          natural_key: &failover_approval
            {type: workflow_job_template_node, identifier: approval, workflow_job_template: *failover_flow}
          related: {create_approval_template: *approval, success_nodes: [*failover_run]}
        - identifier: check
          natural_key: {type: workflow_job_template_node, identifier: check, workflow_job_template: *failover_flow}
          unified_job_template: *failover
          job_type: check
          related: {success_nodes: [*failover_approval]}
