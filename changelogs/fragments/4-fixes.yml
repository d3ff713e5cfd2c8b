---
security_fixes:
  - postgresql - queries run with ``search_path=pg_catalog``, so that no function in the schema ``public`` of the database
    ``postgres`` can run as the superuser. Before PostgreSQL 15, any user may create such a function.
  - libvirt - a new logical volume is filled with zeros. It used to show the guest the data of an earlier volume.
bugfixes:
  - A damaged record or guest definition in the ledger blocks only its own instance. One truncated definition used to make
    ``evacuate`` fence a host and restart nothing. ``status`` reports ``record_damaged``, and ``adopt`` repairs the record.
  - A damaged record of the status or the history is left out with a note, and the next job removes it. ``cluster_status``
    names a damaged status, and replaces it with ``force``.
  - A job that fails after it has changed something no longer reports that nothing changed.
  - A host that an earlier task dropped from the play is still contacted, and no longer counts as silent.
  - The roles work in your own play when ``localhost`` lacks a variable that ``quorate_fence`` or ``quorate_master`` uses.
  - Summaries say what was adopted, forced off, booted again or left stopped, and where autostart was switched off.
  - A guest that cannot move is refused with the real cause. The message used to blame a ``move`` key that nobody had set.
  - On Python 3.13 and later, the etcd ledger accepts a certificate authority made by plain ``openssl req -x509``, as
    ``etcdctl`` does. The members' certificates and names are still verified.
  - place - adding a disk to ``spec.disks``, with ``disk`` raised to match, no longer grows the root disk instead.
  - evacuate - waits until the file server frees a dead host's locks. It used to blame the target, and leave the guest down.
  - restore - names the snapshots, checkpoints and saved memory images that it removes with a stale definition.
  - plan_evacuation - in a small fleet, finds a drain that needs several other guests moved, or one guest moved twice.
  - libvirt - the root disk of an adopted guest is the one that it boots from, which is not always its first.
  - libvirt - disks can be made, read and removed on NFS with ``root_squash``. A file that may not be read is no longer
    reported as missing.
  - libvirt - a VNC or SPICE listen address is changed to the target's in a move, and an optional CD no longer blocks one.
  - libvirt - a TPM with its own state path can move, and its folders get the right mode under umask 027.
  - libvirt - UEFI variables are kept beside shared disks on libvirt 8.0 too.
  - status - reports guests that have been down since a reboot or a fence, and no longer reports a running move as unsettled.
  - The status page counts a group's spread in the group's own scope, and highlights two groups in different colours.
  - The page of a plan names its job and target. If the job would be refused, it says so and draws no move. Its counts
    follow the chosen wave, and a search keeps that wave.
  - After an unexpected error, the master's jobs still list what they did, and withdraw their claim on the voters.
  - master_switchover - if a fast shutdown does not end PostgreSQL, an immediate shutdown and then a kill follow. A hanging
    ``archive_command`` used to leave the database without a primary.
  - master_failover - reads the right position from a standby that crashed soon after a change of master.
  - master_rejoin - keeps the WAL that a rewind discards, and says how much it is and where, also with ``--check``.
  - master_rejoin - a rewind or a fresh copy keeps the server's included settings, certificates, keys, links and
    tablespaces, even if it is interrupted and run again.
  - postgresql - a voter's invalidated replication slot is replaced, and a former master drops the slots of silent voters.
