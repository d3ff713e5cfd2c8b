---
minor_changes:
  - Every job's result has ``reason``, ``notes``, ``problems`` and ``summary``. It is the artifact, and also the variable
    ``quorate`` for the next task. With several masters, ``notes`` covers all, and the summary begins with one that failed.
  - Jobs print fewer lines. During a long step they print their progress every 10 s, and renew the lease. Under a JSON
    callback, the summary goes to stderr. The master's jobs print each phase as a line of output, not as a task's name.
  - Every job accepts a list as JSON text too, and ``ansible-doc -t role`` shows each variable's default.
  - A limit that hides no host from the job, such as ``--limit all``, is accepted.
  - Setting ``quorate_instances`` outside the group ``quorate_hosts`` gets a warning.
  - Clones of one git repository count as one inventory, whatever their folders are called. An inventory's name that is
    already in the ledger stays valid.
  - Calls to a host are quicker, because they compile only the code that they use.
  - >-
    Hosts, instances, flavors and quotas take ``resources``, such as ``{gpu: 2}``. The planners, the audit, ``status`` and
    the metrics all count them.
  - With the option ``spare_for`` or the variable ``quorate_spare_for``, ``audit_fleet``, ``keep_spare`` and ``status``
    check that there is room to lose a rack, a zone, a cell, or all hosts with one value of a label.
  - On hosts with many guests, ``plan_rolling``, ``plan_rebalance`` with ``max_moves``, and ``spare_capacity`` and
    ``select_hosts`` with ``keep_spare`` are many times quicker.
  - The planners take the instance keys ``immovable`` and ``move_needs``.
  - rebalance - ``quorate_by=load`` measures the guests' CPU use, and relieves the hosts that are short of CPU. It leaves an
    instance alone for ``quorate_rest`` seconds after a move. The filter ``plan_rebalance`` takes ``by='load'``.
  - fleet lookup - takes a host's size from its gathered facts if neither the inventory nor ``host_defaults`` gives it.
  - place - ``image`` may be a URL, with ``image_checksum``.
  - place - takes no step for an entry that only describes an adopted guest as it is.
  - libvirt - guests can be created, grown, rebuilt and deleted on Ceph RBD, from an image file or an image in the pool.
    What a pool cannot do is refused in the plan.
  - libvirt - the snapshots and backup checkpoints of a guest on shared storage follow it in a move or an evacuation.
  - libvirt - a shared logical volume is activated on the host that its guest goes to.
  - libvirt - ``quorate_bandwidth`` limits the speed of live migrations, with their disks, and of cold copies.
  - libvirt - a new guest has four spare PCIe ports, so that devices can be attached while it runs.
  - evacuate - the summary says if a guest was restarted without its TPM state, UEFI variables, optional CD or screen
    password.
  - The variable ``quorate_fence`` may be a list, which is tried in order until an entry confirms. Each entry may have a
    ``timeout``, and ``via`` set to ``peer`` runs its agent on another host or voter that answers.
  - Hosts without a BMC can be fenced by SBD. The module ``fence`` returns ``sbd`` and ``unavailable``.
  - fence - ``state=validate`` checks that the agent is installed and switches power, without using the device.
  - master_check - returns ``findings``, which ``quorate_fail_on_findings`` turns into a failure.
  - master_failover - the summary says whether writes may be lost, and whether commits complete.
  - master_failover - fences a voter that is one of the cluster's guests through that guest's host.
  - A voter whose ``quorate_voter`` sets ``promotable`` to false is never chosen as the master.
  - The hooks ``before_promote`` and ``after_promote`` run on the host that a job promotes, with ``quorate_promotion`` set.
  - A change of master names the logical slots and the non-voting replicas that stay with the old master.
  - status - has the new findings ``host_degraded``, ``panicked``, ``io_error``, ``paused``, ``not_restartable``,
    ``definition_changed`` and ``master_unchecked``, the result key ``instances``, and the metric ``quorate_instance_down``.
    Its findings and metrics also cover the master, the last run of ``heal``, a pause and a silent watcher.
  - status - remembers why a guest is stopped after libvirt has forgotten, and tells a process that ended by itself from one
    that a job stopped. It dates an instance's last refusal, and gives all sizes in GiB.
  - The history gives each job's ``target``, ``reasons`` and ``outcome``, and merges refusals only if they are the same.
  - The status page shows degraded hosts, each instance's real state, masters, further resources, and racks that the cluster
    cannot afford to lose. An instance's details open under it, also on a phone and by keyboard. The search ranks an exact
    name first, and finds addresses and states.
  - The examples include alert rules for Prometheus and a configuration for HAProxy. For AWX there are templates for the new
    jobs, a schedule for ``heal``, and approval workflows for ``master_failover`` and ``master_switchover``.
