---
minor_changes:
  - >-
    master_* jobs, coordinates, ledger_copy - the result has ``reason``, ``notes``, ``problems`` and ``summary``, as that of
    every job has. With several masters, ``notes`` holds those of all, and the summary begins with one that failed.
  - >-
    master_* jobs - each round's title is a line of output, and no longer the name of a task.
  - >-
    master_check - after the upgrade it notes that the guards are out of date. They go on working; ``master_init`` renews them.
breaking_changes:
  - >-
    master_failover - a ``via`` host that is not a voter runs the fence agent without ``become``, as it does for ``evacuate``.
bugfixes:
  - coordinates, ledger_copy - a run that fails after it began to write no longer reports that nothing changed.
  - master_* jobs - after an unexpected error, the summary still lists what was done, and the run withdraws its promise.
