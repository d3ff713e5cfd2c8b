---
minor_changes:
  - >-
    ``quorate_fence`` may be a list, which is tried in order until an entry confirms. An entry may have a ``timeout``, and
    ``via: peer`` runs its agent on another host or voter that answers. ``verify`` tries each entry.
  - >-
    Hosts with no BMC can be fenced by SBD. ``verify`` has the finding ``fence_unwatched`` for a host that SBD would not
    stop, and the module ``fence`` returns ``sbd`` and ``unavailable``.
bugfixes:
  - >-
    ``fence_sbd`` confirmed at once if an earlier try had left its message in the slot, while the host could still run.
    The job now waits until the watchdog must have fired, and no longer takes clearing the slot for switching a host on.
