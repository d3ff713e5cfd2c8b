major_changes:
  - The job ``heal`` recovers with nobody awake. It fences lost hosts, fails masters over, and restarts instances, within
    the budgets of ``quorate_heal``. The hook ``notify`` tells of each event, and ``pause`` and ``resume`` hold it back.
minor_changes:
  - status - shows the last ``heal``, a pause and a silent watcher, as findings and as metrics.
  - status - remembers why a guest is stopped after libvirt has forgotten, and tells a process that ended by itself from
    one that a job stopped.
