---
breaking_changes:
  - A likely typo in a variable's name, such as ``quorate_taget``, is refused, and the error gives the right spelling. Any
    other unknown ``quorate_*`` name gets a warning. Give your own variables another prefix.
  - A selector that cannot mean what was typed is refused, and the error gives the right spelling. For example,
    ``rack != r1`` matched rack ``r1`` too; write ``rack != 'r1'``. Also refused are a soft group's ``scope`` that no host
    has, racks or labels that differ only by letter case, a space or their type, and names such as ``010`` that YAML reads
    as another number. Correct the inventory and run ``place``. Until then, an instance that was recorded with a faulty
    ``where`` is moved only off a dead host.
  - A fabric fence agent, such as ``fence_scsi`` or ``fence_mpath``, is refused. It leaves the host running, but 1.0.0 took
    the host to be off. Use an agent that switches the power, or SBD. ``--check`` now also refuses an agent that is not
    installed.
  - With ``fence_sbd``, a job waits until the watchdog must have fired. 1.0.0 could confirm at once, while the host still
    ran. The fence's ``timeout``, 120 s by default, must be 10 s longer than that wait. Switch such a host on by hand before
    ``restore``, which no longer takes a cleared slot to mean that the host is on.
  - place - 1.0.0 only recorded an edit of ``spec``. The next ``place`` attaches the NICs and the ``path`` disks that
    such an edit added, so run ``place --check`` first. It makes or removes a disk for it only with ``quorate_confirm``.
  - place - the root disk of a guest with further disks grows only if ``spec.disks`` lists those disks, or
    ``quorate_confirm`` names the guest.
  - drain, rolling - refuse to take down a majority of a master's voters, or a synchronous standby that its commits need.
    To accept that outage, name the master in ``quorate_confirm``. If the master itself would go down, they switch it over
    first. In a play of your own, add ``quorate_voters`` to ``hosts``.
  - evacuate - a host that answers with a fault is fenced only if ``quorate_confirm`` names it.
  - evacuate - a guest with a passed-through host device is restarted only if ``quorate_confirm`` names it. 1.0.0 gave it
    whatever device its new host had at that address.
  - evacuate - a guest that a backup tool has left on an overlay is not restarted until you merge the overlay, or name the
    guest in ``quorate_confirm``. 1.0.0 restarted it on the outdated base image.
  - start - resumes a paused guest, whoever paused it, and forces a panicked guest off to boot it again. To spare such a
    guest, name the others in ``quorate_target``.
  - A host or voter must report its state within ``quorate_observe_timeout``, 30 s by default, or it counts as degraded.
    This keeps a hung libvirt or mount from blocking a job. Raise the timeout if your hosts are slower.
  - status - has new kinds of findings, those of ``master_check`` among them, so ``quorate_fail_on_findings=true`` may fail
    on a cluster that passed before. Fix the findings, or list the kinds that should fail the job.
  - libvirt - a host takes guests in a shared pool only while that pool is mounted or started there. 1.0.0 could create a
    guest in the empty mount point. ``status`` reports such a host as ``pool_unavailable``.
  - libvirt - a shared block device is identified by its WWID, because ``mpatha`` can be another disk on the next host. A
    guest whose device has such a name and no WWID is not moved. Run ``adopt`` while all hosts are up, so that the WWIDs
    are recorded before an evacuation needs them.
  - libvirt - a host is no longer a target for a guest if it lacks the guest's Open vSwitch bridges, port groups, network
    filters, huge pages, pinned CPUs, NUMA nodes, serial ports or sockets. The plan also refuses migration flags that
    clash, a sparse disk that would not fit once it is filled out, and, before QEMU 10, a second move of a
    paused guest.
  - libvirt - a host's huge pages no longer count as ordinary memory, but as the resources ``hugepages_2m`` and
    ``hugepages_1g``. If you raised ``reserved_memory`` to cover them, lower it again.
  - master_init - run it once after the upgrade to renew the guards and their units. The old guards go on working, and
    ``master_check`` notes that they are out of date. systemd now starts the guard through Python, so that SELinux or
    ``noexec`` cannot keep the service down.
  - master_failover - needs ``quorate_accept_loss`` for a candidate that may lack a commit which only a silent synchronous
    standby acknowledged, that is more than ``quorate_master.max_lag`` behind the master's last known position, or that has
    not streamed since it started. These rules also apply when the master's WAL is lost or damaged. Run ``master_check``
    from a timer to keep the known position recent.
  - master_failover - leaves alone a primary that refuses the login or has no free connection, and does not fence a host
    that answers. To do either, name the host in ``quorate_confirm``.
  - master_failover - never promotes a standby that has a ``recovery_target``, or whose replay has paused because a limit
    such as ``max_connections`` is too low. A delayed standby is promoted only if ``quorate_candidate`` names it.
  - master_failover - a ``via`` host that is not a voter runs the fence agent without ``become``, as it does for
    ``evacuate``. Make sure that the login user can run the agent there.
  - master_switchover - refuses if a follower could not log in to the candidate, or if commits would hang afterwards. It
    also refuses a candidate whose ``max_connections``, or a similar limit, is higher than a follower's, because that
    follower would stop replaying. The message says what to correct.
  - master_check - fails when no commit can complete.
