minor_changes:
  - The hooks ``before_promote`` and ``after_promote`` run on the host that a job promotes, with ``quorate_promotion``.
    The manual has a recipe for HAProxy.
  - "``drain`` and ``rolling`` switch a master over before its host or guest goes down, and refuse to take its majority
    or its last synchronous standby unless ``quorate_confirm`` names the master."
  - "``master_failover`` fences a voter that is one of the cluster's guests through its host."
  - "``status`` and its metrics carry the findings of ``master_check``, a silent voter among them."
