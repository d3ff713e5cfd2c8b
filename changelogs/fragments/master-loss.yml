minor_changes:
  - >-
    master_failover - refuse, without ``quorate_accept_loss``, a candidate that may lack a commit which only a silent
    synchronous standby acknowledged, that is more than ``quorate_master.max_lag`` behind the master's last known
    position, or that has not streamed since it started. The summary says whether writes may be lost, and whether
    commits complete.
  - >-
    master_check - fail when no commit can complete, and return ``findings``, which ``quorate_fail_on_findings`` turns
    into a failure.
  - >-
    master_switchover - check beforehand that every follower can log in to the candidate, and that commits will complete.
  - >-
    quorate_voter - a voter with ``promotable: false`` is never chosen, and a delayed standby only if it is named.
bugfixes:
  - >-
    master_switchover - refuse a candidate whose ``max_connections``, or a limit like it, is higher than a follower's,
    which would pause for good. A failover names such a follower, and never promotes one that has paused so.
  - >-
    master_failover - leave alone a primary that refuses the login or has no free connection, and fence a host that
    answers only if ``quorate_confirm`` names it.
  - >-
    master_switchover - a PostgreSQL server that does not end on a fast shutdown gets an immediate one and then a kill,
    so a hanging ``archive_command`` no longer leaves the database without a primary.
  - >-
    master_failover - read the whole position of a standby that crashed soon after a change of master, apply the policy
    on loss to a master whose WAL is lost or damaged, and never promote a standby that has a ``recovery_target``.
security_fixes:
  - >-
    postgresql - query with ``search_path=pg_catalog``, so that no function in the schema ``public`` of the database
    ``postgres`` runs as the superuser. Before PostgreSQL 15 any user may create one.
