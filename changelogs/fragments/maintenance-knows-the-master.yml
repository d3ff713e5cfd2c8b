minor_changes:
  - The hooks ``before_promote`` and ``after_promote`` run on the host that a job promotes, with ``quorate_promotion``.
    The manual has a recipe for HAProxy.
