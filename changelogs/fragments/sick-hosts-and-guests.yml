---
minor_changes:
  - Every look at a host has the deadline ``quorate_observe_timeout``, also against a hung libvirt or mount.
  - status - the findings ``host_degraded``, ``panicked``, ``io_error``, ``paused``, ``not_restartable`` and
    ``master_unchecked``, the result key ``instances``, and the metric ``quorate_instance_down``.
  - start - resumes a paused guest, and boots a panicked one anew.
bugfixes:
  - evacuate - a host that answers with a fault is fenced only if ``quorate_confirm`` names it.
  - status - reports guests that are down since a reboot or a fence, and no longer calls a move under way unsettled.
  - Summaries say what was adopted, forced off, booted anew or left stopped, and where autostart went off.
