---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release. Jobs that adopt, place, migrate, drain,
        evacuate and rebalance libvirt guests; failover of a master by majority vote;
        a ledger in SQLite or etcd; status and network coordinates; and the planners
        as filters.
    release_date: '2026-12-25'
  1.1.0:
    changes:
      breaking_changes:
        - A fabric fence agent, such as ``fence_scsi`` or ``fence_mpath``, is refused.
          It leaves the host running, but 1.0.0 took the host to be off. Use an agent
          that switches the power, or SBD. ``--check`` now also refuses an agent that
          is not installed.
        - A host or voter must report its state within ``quorate_observe_timeout``,
          30 s by default, or it counts as degraded. This keeps a hung libvirt or
          mount from blocking a job. Raise the timeout if your hosts are slower.
        - A likely typo in a variable's name, such as ``quorate_taget``, is refused,
          and the error gives the right spelling. Any other unknown ``quorate_*``
          name gets a warning. Give your own variables another prefix.
        - A selector that cannot mean what was typed is refused, and the error gives
          the right spelling. For example, ``rack != r1`` matched rack ``r1`` too;
          write ``rack != 'r1'``. Also refused are a soft group's ``scope`` that no
          host has, racks or labels that differ only by letter case, a space or their
          type, and names such as ``010`` that YAML reads as another number. Correct
          the inventory and run ``place``. Until then, an instance that was recorded
          with a faulty ``where`` is moved only off a dead host.
        - With ``fence_sbd``, a job waits until the watchdog must have fired. 1.0.0
          could confirm at once, while the host still ran. The fence's ``timeout``,
          120 s by default, must be 10 s longer than that wait. Switch such a host
          on by hand before ``restore``, which no longer takes a cleared slot to mean
          that the host is on.
        - drain, rolling - refuse to take down a majority of a master's voters, or
          a synchronous standby that its commits need. To accept that outage, name
          the master in ``quorate_confirm``. If the master itself would go down, they
          switch it over first. In a play of your own, add ``quorate_voters`` to ``hosts``.
        - evacuate - a guest that a backup tool has left on an overlay is not restarted
          until you merge the overlay, or name the guest in ``quorate_confirm``. 1.0.0
          restarted it on the outdated base image.
        - evacuate - a guest with a passed-through host device is restarted only if
          ``quorate_confirm`` names it. 1.0.0 gave it whatever device its new host
          had at that address.
        - evacuate - a host that answers with a fault is fenced only if ``quorate_confirm``
          names it.
        - libvirt - a host is no longer a target for a guest if it lacks the guest's
          Open vSwitch bridges, port groups, network filters, huge pages, pinned CPUs,
          NUMA nodes, serial ports or sockets. The plan also refuses migration flags
          that clash, a sparse disk that would not fit once it is filled out, and,
          before QEMU 10, a second move of a paused guest.
        - libvirt - a host takes guests in a shared pool only while that pool is mounted
          or started there. 1.0.0 could create a guest in the empty mount point. ``status``
          reports such a host as ``pool_unavailable``.
        - libvirt - a host's huge pages no longer count as ordinary memory, but as
          the resources ``hugepages_2m`` and ``hugepages_1g``. If you raised ``reserved_memory``
          to cover them, lower it again.
        - libvirt - a shared block device is identified by its WWID, because ``mpatha``
          can be another disk on the next host. A guest whose device has such a name
          and no WWID is not moved. Run ``adopt`` while all hosts are up, so that
          the WWIDs are recorded before an evacuation needs them.
        - master_check - fails when no commit can complete.
        - master_failover - a ``via`` host that is not a voter runs the fence agent
          without ``become``, as it does for ``evacuate``. Make sure that the login
          user can run the agent there.
        - master_failover - leaves alone a primary that refuses the login or has no
          free connection, and does not fence a host that answers. To do either, name
          the host in ``quorate_confirm``.
        - master_failover - needs ``quorate_accept_loss`` for a candidate that may
          lack a commit which only a silent synchronous standby acknowledged, that
          is more than ``quorate_master.max_lag`` behind the master's last known position,
          or that has not streamed since it started. These rules also apply when the
          master's WAL is lost or damaged. Run ``master_check`` from a timer to keep
          the known position recent.
        - master_failover - never promotes a standby that has a ``recovery_target``,
          or whose replay has paused because a limit such as ``max_connections`` is
          too low. A delayed standby is promoted only if ``quorate_candidate`` names
          it.
        - master_init - run it once after the upgrade to renew the guards and their
          units. The old guards go on working, and ``master_check`` notes that they
          are out of date. systemd now starts the guard through Python, so that SELinux
          or ``noexec`` cannot keep the service down.
        - master_switchover - refuses if a follower could not log in to the candidate,
          or if commits would hang afterwards. It also refuses a candidate whose ``max_connections``,
          or a similar limit, is higher than a follower's, because that follower would
          stop replaying. The message says what to correct.
        - place - 1.0.0 only recorded an edit of ``spec``. The next ``place`` attaches
          the NICs and the ``path`` disks that such an edit added, so run ``place
          --check`` first. It makes or removes a disk for it only with ``quorate_confirm``.
        - place - the root disk of a guest with further disks grows only if ``spec.disks``
          lists those disks, or ``quorate_confirm`` names the guest.
        - start - resumes a paused guest, whoever paused it, and forces a panicked
          guest off to boot it again. To spare such a guest, name the others in ``quorate_target``.
        - status - has new kinds of findings, those of ``master_check`` among them,
          so ``quorate_fail_on_findings=true`` may fail on a cluster that passed before.
          Fix the findings, or list the kinds that should fail the job.
      bugfixes:
        - A damaged record of the status or the history is left out with a note, and
          the next job removes it. ``cluster_status`` names a damaged status, and
          replaces it with ``force``.
        - A damaged record or guest definition in the ledger blocks only its own instance.
          One truncated definition used to make ``evacuate`` fence a host and restart
          nothing. ``status`` reports ``record_damaged``, and ``adopt`` repairs the
          record.
        - A guest that cannot move is refused with the real cause. The message used
          to blame a ``move`` key that nobody had set.
        - A host that an earlier task dropped from the play is still contacted, and
          no longer counts as silent.
        - A job that fails after it has changed something no longer reports that nothing
          changed.
        - After an unexpected error, the master's jobs still list what they did, and
          withdraw their claim on the voters.
        - On Python 3.13 and later, the etcd ledger accepts a certificate authority
          made by plain ``openssl req -x509``, as ``etcdctl`` does. The members' certificates
          and names are still verified.
        - Summaries say what was adopted, forced off, booted again or left stopped,
          and where autostart was switched off.
        - The page of a plan names its job and target. If the job would be refused,
          it says so and draws no move. Its counts follow the chosen wave, and a search
          keeps that wave.
        - The roles work in your own play when ``localhost`` lacks a variable that
          ``quorate_fence`` or ``quorate_master`` uses.
        - The status page counts a group's spread in the group's own scope, and highlights
          two groups in different colours.
        - evacuate - waits until the file server frees a dead host's locks. It used
          to blame the target, and leave the guest down.
        - libvirt - UEFI variables are kept beside shared disks on libvirt 8.0 too.
        - libvirt - a TPM with its own state path can move, and its folders get the
          right mode under umask 027.
        - libvirt - a VNC or SPICE listen address is changed to the target's in a
          move, and an optional CD no longer blocks one.
        - libvirt - disks can be made, read and removed on NFS with ``root_squash``.
          A file that may not be read is no longer reported as missing.
        - libvirt - the root disk of an adopted guest is the one that it boots from,
          which is not always its first.
        - master_failover - reads the right position from a standby that crashed soon
          after a change of master.
        - master_rejoin - a rewind or a fresh copy keeps the server's included settings,
          certificates, keys, links and tablespaces, even if it is interrupted and
          run again.
        - master_rejoin - keeps the WAL that a rewind discards, and says how much
          it is and where, also with ``--check``.
        - master_switchover - if a fast shutdown does not end PostgreSQL, an immediate
          shutdown and then a kill follow. A hanging ``archive_command`` used to leave
          the database without a primary.
        - place - adding a disk to ``spec.disks``, with ``disk`` raised to match,
          no longer grows the root disk instead.
        - plan_evacuation - in a small fleet, finds a drain that needs several other
          guests moved, or one guest moved twice.
        - postgresql - a voter's invalidated replication slot is replaced, and a former
          master drops the slots of silent voters.
        - restore - names the snapshots, checkpoints and saved memory images that
          it removes with a stale definition.
        - status - reports guests that have been down since a reboot or a fence, and
          no longer reports a running move as unsettled.
      major_changes:
        - The new job ``export`` writes the adopted guests and their groups to a variables
          file for your inventory.
        - The new job ``heal`` fences lost hosts, fails masters over and restarts
          guests, within the limits of ``quorate_heal``. The hook ``notify`` tells
          you of each event, and the new jobs ``pause`` and ``resume`` switch ``heal``
          off and on.
        - The new job ``prepare`` sets up a bare host with libvirt, SSH trust between
          the hosts, and the NFS or Ceph pools of ``quorate_pools``. It is tested
          on Debian 12, and untested on the Red Hat family.
        - The new job ``verify`` tries the fences, the migration paths, the shared
          pools and the voters' guards before an emergency does. It also checks ``libvirt-guests``
          and where the ledger is kept, and fails on any finding.
        - The new job ``watch`` installs a systemd service on a controller. It probes
          the hosts and masters every second, and runs ``heal`` on a change and once
          a minute. The same watcher can run in the foreground, or under Event-Driven
          Ansible.
        - The new jobs ``stop`` and ``reboot`` act on named instances. A stopped instance
          stays stopped until ``start`` names it. ``reboot`` takes a group's members
          in turn, within ``max_unavailable``, and runs the hook ``health`` after
          each turn. Both switch a master over first, and keep a majority of its voters
          up.
        - place - a changed ``storage`` moves a guest's disks to the other pool while
          the guest runs. This needs ``quorate_confirm``.
        - place - applies a changed ``spec``. It attaches, grows and detaches disks,
          and attaches and detaches NICs. The summary says what cannot be applied,
          and ``status`` reports a guest that differs from its ``spec`` as ``drift``.
      minor_changes:
        - A change of master names the logical slots and the non-voting replicas that
          stay with the old master.
        - A limit that hides no host from the job, such as ``--limit all``, is accepted.
        - A voter whose ``quorate_voter`` sets ``promotable`` to false is never chosen
          as the master.
        - Calls to a host are quicker, because they compile only the code that they
          use.
        - Clones of one git repository count as one inventory, whatever their folders
          are called. An inventory's name that is already in the ledger stays valid.
        - Every job accepts a list as JSON text too, and ``ansible-doc -t role`` shows
          each variable's default.
        - Every job's result has ``reason``, ``notes``, ``problems`` and ``summary``.
          It is the artifact, and also the variable ``quorate`` for the next task.
          With several masters, ``notes`` covers all, and the summary begins with
          one that failed.
        - Hosts without a BMC can be fenced by SBD. The module ``fence`` returns ``sbd``
          and ``unavailable``.
        - 'Hosts, instances, flavors and quotas take ``resources``, such as ``{gpu:
          2}``. The planners, the audit, ``status`` and the metrics all count them.'
        - Jobs print fewer lines. During a long step they print their progress every
          10 s, and renew the lease. Under a JSON callback, the summary goes to stderr.
          The master's jobs print each phase as a line of output, not as a task's
          name.
        - On hosts with many guests, ``plan_rolling``, ``plan_rebalance`` with ``max_moves``,
          and ``spare_capacity`` and ``select_hosts`` with ``keep_spare`` are many
          times quicker.
        - Setting ``quorate_instances`` outside the group ``quorate_hosts`` gets a
          warning.
        - The examples include alert rules for Prometheus and a configuration for
          HAProxy. For AWX there are templates for the new jobs, a schedule for ``heal``,
          and approval workflows for ``master_failover`` and ``master_switchover``.
        - The history gives each job's ``target``, ``reasons`` and ``outcome``, and
          merges refusals only if they are the same.
        - The hooks ``before_promote`` and ``after_promote`` run on the host that
          a job promotes, with ``quorate_promotion`` set.
        - The planners take the instance keys ``immovable`` and ``move_needs``.
        - The status page shows degraded hosts, each instance's real state, masters,
          further resources, and racks that the cluster cannot afford to lose. An
          instance's details open under it, also on a phone and by keyboard. The search
          ranks an exact name first, and finds addresses and states.
        - The variable ``quorate_fence`` may be a list, which is tried in order until
          an entry confirms. Each entry may have a ``timeout``, and ``via`` set to
          ``peer`` runs its agent on another host or voter that answers.
        - With the option ``spare_for`` or the variable ``quorate_spare_for``, ``audit_fleet``,
          ``keep_spare`` and ``status`` check that there is room to lose a rack, a
          zone, a cell, or all hosts with one value of a label.
        - evacuate - the summary says if a guest was restarted without its TPM state,
          UEFI variables, optional CD or screen password.
        - fence - ``state=validate`` checks that the agent is installed and switches
          power, without using the device.
        - fleet lookup - takes a host's size from its gathered facts if neither the
          inventory nor ``host_defaults`` gives it.
        - libvirt - ``quorate_bandwidth`` limits the speed of live migrations, with
          their disks, and of cold copies.
        - libvirt - a new guest has four spare PCIe ports, so that devices can be
          attached while it runs.
        - libvirt - a shared logical volume is activated on the host that its guest
          goes to.
        - libvirt - guests can be created, grown, rebuilt and deleted on Ceph RBD,
          from an image file or an image in the pool. What a pool cannot do is refused
          in the plan.
        - libvirt - the snapshots and backup checkpoints of a guest on shared storage
          follow it in a move or an evacuation.
        - master_check - returns ``findings``, which ``quorate_fail_on_findings``
          turns into a failure.
        - master_failover - fences a voter that is one of the cluster's guests through
          that guest's host.
        - master_failover - the summary says whether writes may be lost, and whether
          commits complete.
        - place - ``image`` may be a URL, with ``image_checksum``.
        - place - takes no step for an entry that only describes an adopted guest
          as it is.
        - rebalance - ``quorate_by=load`` measures the guests' CPU use, and relieves
          the hosts that are short of CPU. It leaves an instance alone for ``quorate_rest``
          seconds after a move. The filter ``plan_rebalance`` takes ``by='load'``.
        - status - has the new findings ``host_degraded``, ``panicked``, ``io_error``,
          ``paused``, ``not_restartable``, ``definition_changed`` and ``master_unchecked``,
          the result key ``instances``, and the metric ``quorate_instance_down``.
          Its findings and metrics also cover the master, the last run of ``heal``,
          a pause and a silent watcher.
        - status - remembers why a guest is stopped after libvirt has forgotten, and
          tells a process that ended by itself from one that a job stopped. It dates
          an instance's last refusal, and gives all sizes in GiB.
      release_summary: This release sets up bare hosts, changes the disks, NICs and
        storage of running guests, and recovers from the loss of a host or a master
        with nobody awake. It uses the ledger and all other records of 1.0.0 as they
        are. Read the breaking changes before you upgrade. Afterwards run ``verify``
        and ``place --check``, and ``master_init`` if you have a master.
      security_fixes:
        - libvirt - a new logical volume is filled with zeros. It used to show the
          guest the data of an earlier volume.
        - postgresql - queries run with ``search_path=pg_catalog``, so that no function
          in the schema ``public`` of the database ``postgres`` can run as the superuser.
          Before PostgreSQL 15, any user may create such a function.
    fragments:
      - 1-summary.yml
      - 2-breaking-changes.yml
      - 3-minor-changes.yml
      - 4-fixes.yml
    release_date: '2026-12-31'
