---
minor_changes:
  - >-
    A change of master names the logical slots, and the replicas that are no voters, which it leaves behind.
  - >-
    The AWX examples have approval workflows for ``master_failover`` and ``master_switchover``.
bugfixes:
  - >-
    ``master_rejoin`` keeps the WAL that a rewind discards, and says how much it is and where, also with ``--check``.
  - >-
    A rewind and a fresh copy keep the server's included settings, certificates, keys, links and tablespaces, also if
    they are interrupted and run again.
  - >-
    An invalidated slot of a voter is replaced, and a former master drops the slots of voters that are silent.
  - >-
    systemd starts the guard through the interpreter, so that SELinux or ``noexec`` cannot keep the service down. Run
    ``master_init`` to renew the units.
