---
minor_changes:
  - >-
    The option ``spare_for``, and the variable ``quorate_spare_for``, make ``audit_fleet``, ``keep_spare`` and ``status``
    count on the loss of a rack, a zone, a cell, or all hosts with one value of a label.
  - >-
    ``spare_capacity`` and ``select_hosts`` with ``keep_spare``, ``plan_rebalance`` with ``max_moves``, and
    ``plan_rolling`` are many times quicker on hosts with many guests.
