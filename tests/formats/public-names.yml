---
# Every public name. Add to it freely; removing or changing one breaks users.
filter:
  audit_fleet:
    options: [spare_for]
  compact_status:
    options: [member_marker, members, role_marker, roles]
  fit_coordinates:
    options: []
  master_votes:
    options: [myself, voters]
  nearest:
    options: [origin]
  plan_evacuation:
    options: [avoid, cross_cell, hosts, keep_spare, spare_for, strategy, waive]
  plan_migration:
    options: [avoid, cross_cell, keep_spare, names, spare_for, strategy, to, waive]
  plan_placement:
    options: [avoid, cross_cell, keep_spare, requests, spare_for, strategy, waive]
  plan_rebalance:
    options: [avoid, by, cross_cell, keep_spare, max_moves, repair_only, spare_for, strategy, waive]
  plan_rolling:
    options: [avoid, cross_cell, hosts, keep_spare, max_batch, spare_for, strategy, waive]
  rtt:
    options: [a, b]
  select_hosts:
    options: [avoid, cross_cell, keep_spare, request, spare_for, strategy, waive]
  spare_capacity:
    options: [avoid, cross_cell, keep_spare, request, spare_for, strategy, waive]
  status_rollup:
    options: [members, roles]
module:
  cluster_status:
    options:
      [cluster, done_members, done_roles, etcd, force, ledger, member_marker, members, name, revision, role_marker,
       roles, rollup, state, status]
    returns: [revision, status]
  cluster_status_info:
    options: [cluster, etcd, ledger, name, query]
    returns: [exists, history, result, revision, status]
  coordinate:
    options: [batch_size, cluster, coord, coordinates, etcd, ledger, max_batches, node, segment, state, updates]
    returns: [batches, discarded, index, written]
  coordinate_info:
    options: [cluster, etcd, index, ledger, near, near_zone, node, nodes, segment, timeout, wait]
    returns: [datacenters, index, nodes, timed_out]
  fence:
    options: [agent, confirmed, options, state, timeout]
    returns: [sbd, state, unavailable]
  fleet_info:
    options: [cluster, etcd, ledger]
    returns: [fleet, revision]
  ledger_info:
    options: [cluster, etcd, ledger, tables]
    returns: [cluster, counts, exists, format, id, lease, location, open_steps, revision, store, tables, token]
  master_vote_info:
    options: [name, state_dir]
    returns: [cluster, epoch, exists, master, promised, promises, voters]
  rtt_info:
    options: [count, deadline, peers, port, source]
    returns: [samples, unreached]
  server_group:
    options:
      [cluster, enabled_policies, etcd, id, lease_wait, ledger, max_moving, max_per_scope, max_unavailable, name,
       policies, policy, project, quotas, rules, scope, state]
    returns: [server_group]
  server_group_info:
    options: [all_projects, cluster, etcd, id, ledger, name, project]
    returns: [server_groups]
lookup:
  fleet:
    options: [homeless, host_defaults]
inventory:
  instances:
    options:
      [cache, cache_connection, cache_plugin, cache_prefix, cache_timeout, cluster, compose, etcd, group_prefix,
       groups, host_variable, hostname, keyed_groups, leading_separator, ledger, plugin, require_ledger, strict,
       use_extra_vars]
role:
  adopt:
    [quorate_allow_partial, quorate_confirm, quorate_confirm_fenced, quorate_lease_wait, quorate_observe_timeout,
     quorate_step_timeout, quorate_target]
  coordinates:
    [quorate_cluster, quorate_etcd, quorate_host, quorate_ledger, quorate_probe, quorate_probe_count,
     quorate_probe_deadline, quorate_probe_peers]
  drain:
    [quorate_all_inventories, quorate_allow_partial, quorate_avoid, quorate_bandwidth, quorate_confirm,
     quorate_cross_cell, quorate_hooks, quorate_keep_spare, quorate_lease_wait, quorate_max_parallel,
     quorate_observe_timeout, quorate_report, quorate_spare_for, quorate_step_timeout, quorate_strategy,
     quorate_target, quorate_waive]
  evacuate:
    [quorate_allow_partial, quorate_avoid, quorate_confirm, quorate_confirm_fenced, quorate_cross_cell,
     quorate_keep_spare, quorate_lease_wait, quorate_max_parallel, quorate_observe_timeout, quorate_report,
     quorate_spare_for, quorate_step_timeout, quorate_strategy, quorate_target, quorate_waive]
  export:
    [quorate_all_inventories, quorate_allow_partial, quorate_destination, quorate_observe_timeout, quorate_overwrite,
     quorate_target]
  forget:
    [quorate_all_inventories, quorate_confirm, quorate_lease_wait, quorate_observe_timeout, quorate_step_timeout,
     quorate_target]
  heal:
    [quorate_all_inventories, quorate_hooks, quorate_lease_wait, quorate_observe_timeout, quorate_step_timeout,
     quorate_strategy]
  ledger_copy:
    [quorate_cluster, quorate_destination, quorate_etcd, quorate_lease_wait, quorate_ledger, quorate_move,
     quorate_overwrite, quorate_source]
  master: [master_job]
  master_check:
    [quorate_cluster, quorate_fail_on_findings, quorate_heal, quorate_master, quorate_master_name,
     quorate_observe_timeout, quorate_state_dir, quorate_voter]
  master_failover:
    [quorate_accept_loss, quorate_candidate, quorate_cluster, quorate_confirm, quorate_confirm_fenced, quorate_etcd,
     quorate_fence, quorate_hooks, quorate_ledger, quorate_master, quorate_master_name, quorate_observe_timeout,
     quorate_override_quorum, quorate_state_dir, quorate_step_timeout, quorate_voter]
  master_init:
    [quorate_accept_loss, quorate_candidate, quorate_cluster, quorate_fence, quorate_hooks, quorate_master,
     quorate_master_name, quorate_observe_timeout, quorate_state_dir, quorate_step_timeout, quorate_voter]
  master_rejoin:
    [quorate_cluster, quorate_confirm, quorate_master, quorate_master_name, quorate_observe_timeout,
     quorate_state_dir, quorate_step_timeout, quorate_target, quorate_voter]
  master_switchover:
    [quorate_accept_loss, quorate_candidate, quorate_cluster, quorate_etcd, quorate_hooks, quorate_ledger,
     quorate_master, quorate_master_name, quorate_observe_timeout, quorate_state_dir, quorate_step_timeout,
     quorate_voter]
  migrate:
    [quorate_all_inventories, quorate_allow_partial, quorate_avoid, quorate_bandwidth, quorate_cross_cell,
     quorate_destination, quorate_keep_spare, quorate_lease_wait, quorate_max_parallel, quorate_observe_timeout,
     quorate_report, quorate_spare_for, quorate_step_timeout, quorate_strategy, quorate_target, quorate_waive]
  pause: [quorate_cluster, quorate_etcd, quorate_ledger, quorate_reason, quorate_state_dir, quorate_until]
  place:
    [quorate_allow_partial, quorate_avoid, quorate_bandwidth, quorate_confirm, quorate_cross_cell, quorate_hooks,
     quorate_keep_spare, quorate_lease_wait, quorate_max_parallel, quorate_observe_timeout, quorate_report,
     quorate_spare_for, quorate_step_timeout, quorate_strategy, quorate_target, quorate_waive]
  prepare: [quorate_observe_timeout, quorate_step_timeout, quorate_target]
  quorate:
    [quorate_address_pools, quorate_cluster, quorate_enabled_policies, quorate_etcd, quorate_fence, quorate_flavors,
     quorate_groups, quorate_host, quorate_instance, quorate_instances, quorate_inventory, quorate_job,
     quorate_ledger, quorate_libvirt, quorate_provider, quorate_quotas, quorate_state_dir]
  rebalance:
    [quorate_all_inventories, quorate_allow_partial, quorate_avoid, quorate_bandwidth, quorate_by, quorate_cross_cell,
     quorate_keep_spare, quorate_lease_wait, quorate_max_moves, quorate_max_parallel, quorate_observe_timeout,
     quorate_repair_only, quorate_report, quorate_rest, quorate_spare_for, quorate_step_timeout, quorate_strategy,
     quorate_waive]
  reboot:
    [quorate_all_inventories, quorate_allow_partial, quorate_confirm, quorate_hooks, quorate_lease_wait,
     quorate_observe_timeout, quorate_step_timeout, quorate_target, quorate_waive]
  restore:
    [quorate_all_inventories, quorate_allow_partial, quorate_avoid, quorate_bandwidth, quorate_cross_cell,
     quorate_hooks, quorate_keep_spare, quorate_lease_wait, quorate_max_parallel, quorate_observe_timeout,
     quorate_report, quorate_spare_for, quorate_step_timeout, quorate_strategy, quorate_target, quorate_waive]
  resume: [quorate_cluster, quorate_etcd, quorate_ledger, quorate_state_dir]
  rolling:
    [quorate_all_inventories, quorate_allow_partial, quorate_avoid, quorate_bandwidth, quorate_confirm,
     quorate_cross_cell, quorate_hooks, quorate_keep_spare, quorate_lease_wait, quorate_max_batch,
     quorate_max_parallel, quorate_observe_timeout, quorate_report, quorate_spare_for, quorate_step_timeout,
     quorate_strategy, quorate_target, quorate_waive]
  start:
    [quorate_all_inventories, quorate_allow_partial, quorate_lease_wait, quorate_observe_timeout,
     quorate_step_timeout, quorate_target]
  status: [quorate_fail_on_findings, quorate_metrics, quorate_observe_timeout, quorate_report, quorate_spare_for]
  stop:
    [quorate_all_inventories, quorate_allow_partial, quorate_confirm, quorate_lease_wait, quorate_observe_timeout,
     quorate_step_timeout, quorate_target]
  verify: [quorate_observe_timeout, quorate_probe_peers]
  watch: [quorate_cluster, quorate_watch, quorate_watch_ports]
playbook:
  [adopt, coordinates, drain, evacuate, export, forget, heal, ledger_copy, master_check, master_failover, master_init,
   master_rejoin, master_switchover, migrate, pause, place, prepare, rebalance, reboot, restore, resume, rolling,
   start, status, stop, verify, watch]
inventory groups: [quorate_hosts, quorate_voters, quorate_watchers]
variables:
  [quorate_accept_loss, quorate_address_pools, quorate_all_inventories, quorate_allow_partial, quorate_avoid,
   quorate_bandwidth, quorate_batch, quorate_by, quorate_candidate, quorate_cluster, quorate_confirm,
   quorate_confirm_fenced, quorate_cross_cell, quorate_current, quorate_current_host, quorate_destination,
   quorate_enabled_policies, quorate_etcd, quorate_fail_on_findings, quorate_fence, quorate_flavors, quorate_groups,
   quorate_heal, quorate_hooks, quorate_host, quorate_instance, quorate_instances, quorate_inventory,
   quorate_keep_spare, quorate_lease_wait, quorate_ledger, quorate_libvirt, quorate_master, quorate_master_name,
   quorate_max_batch, quorate_max_moves, quorate_max_parallel, quorate_metrics, quorate_move, quorate_new_instance,
   quorate_observe_timeout, quorate_override_quorum, quorate_overwrite, quorate_pools, quorate_probe,
   quorate_probe_count, quorate_probe_deadline, quorate_probe_peers, quorate_promotion, quorate_provider,
   quorate_quotas, quorate_reason, quorate_repair_only, quorate_report, quorate_rest, quorate_result, quorate_source,
   quorate_spare_for, quorate_state_dir, quorate_step_timeout, quorate_strategy, quorate_target, quorate_until,
   quorate_voter, quorate_waive, quorate_watch, quorate_watch_ports]
input keys:
  quorate_watch:
    [ansible_playbook, arguments, check, environment, folder, force, interval, inventory, name, run_timeout, state, user]
  host:
    [arch, cell, cpu_features, cpu_ratio, disk, disk_gb, hugepages_mb, labels, memory, memory_mb, memory_ratio, name,
     networks, offers, rack, reserved_memory, reserved_memory_mb, resources, state, storage, unmanaged,
     unmanaged_load, vcpus, zone]
  group: [max_moving, max_per_scope, max_unavailable, name, policies, policy, project, rules, scope]
  instance:
    [address, arch, cell, cpu_features, disk, disk_gb, flavor, groups, held, home, host, hosts, hugepages_mb, image,
     immovable, load, memory, memory_mb, move, move_needs, name, near, needs, network, on_drain, on_failure,
     partition, priority, project, resources, resting, spec, state, sticky, storage, vcpus, where, zone]
  request:
    [address, arch, cell, count, cpu_features, disk, disk_gb, flavor, groups, home, host, hosts, hugepages_mb, image,
     image_checksum, load, memory, memory_mb, move, name, near, needs, network, on_drain, on_failure, partition,
     priority, project, resources, spec, state, sticky, storage, vcpus, where, zone]
  flavor: [disk, disk_gb, hugepages_mb, memory, memory_mb, name, resources, vcpus]
  quota:
    [cores, group_members, groups, instances, memory, memory_mb, name, ram, resources, server_group_members,
     server_groups, vcpus]
  quorate_hooks: [after_promote, after_restore, before_drain, before_promote, create, health, maintain, notify]
  quorate_provider: [libvirt, process]
  service postgresql: [bin_dir, conninfo, data_dir, log_file, unit, user]
  service systemd: [unit]
  service command: [commands]
result keys:
  select_hosts: [hosts, hosts.name, hosts.score, rejected]
  plan_placement:
    [assignments, complete, unplaced, unplaced.instance, unplaced.reason, unplaced.rejected, waived, waves,
     waves.action, waves.instance, waves.source, waves.target]
  plan_migration:
    [assignments, complete, unplaced, waived, waves, waves.action, waves.instance, waves.source, waves.target]
  plan_evacuation:
    [assignments, complete, unplaced, waived, waves, waves.action, waves.instance, waves.source, waves.target]
  plan_rebalance: [assignments, complete, unplaced, waived, waves]
  plan_rolling:
    [batches, batches.hosts, batches.plan, batches.plan.assignments, batches.plan.complete, batches.plan.unplaced,
     batches.plan.waived, batches.plan.waves, batches.plan.waves.action, batches.plan.waves.instance,
     batches.plan.waves.source, batches.plan.waves.target, complete, skipped]
  audit_fleet: [findings, findings.kind, findings.message, findings.subject, ok]
  master_votes: [dissenting, master, outcome, quorum, silent, votes, votes.count, votes.master]
  status_rollup:
    [configErrors, membersDown, membersInitializing, membersNotScheduled, membersRestarting, membersWaiting,
     membershipChanging]
  fit_coordinates: [Coord, Coord.Adjustment, Coord.Error, Coord.Height, Coord.Vec, Node, Segment]
  job place:
    [changed, complete, job, notes, plan, plan.assignments, plan.complete, plan.unplaced, plan.waived, plan.waves,
     plan.waves.action, plan.waves.instance, plan.waves.source, plan.waves.target, problems, reason, summary]
  job status:
    [changed, complete, findings, findings.kind, findings.mend, findings.message, findings.subject, heal,
     heal.last_run, heal.outcome, heal.paused, instances, job, notes,
     problems, reason, status, status.generationUID, status.lastNodeID, status.memberStateRollup,
     status.memberStateRollup.configErrors, status.memberStateRollup.membersDown,
     status.memberStateRollup.membersInitializing, status.memberStateRollup.membersNotScheduled,
     status.memberStateRollup.membersRestarting, status.memberStateRollup.membersWaiting,
     status.memberStateRollup.membershipChanging, status.roles, status.roles.id, status.roles.members,
     status.roles.members.groups, status.roles.members.host, status.roles.members.nodeID, status.roles.members.pod,
     status.roles.members.state, status.roles.members.stateDetail,
     status.roles.members.stateDetail.lastKnownContainerState, status.roles.statefulSet, status.state, summary]
  each master:
    [candidate, changed, complete, epoch, findings, master, notes, reason, verdict, verdict.dissenting, verdict.master,
     verdict.outcome, verdict.quorum, verdict.silent, verdict.votes, verdict.votes.count, verdict.votes.master,
     voters]
