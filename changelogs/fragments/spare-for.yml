---
minor_changes:
  - >-
    The option ``spare_for``, and the variable ``quorate_spare_for``, make ``audit_fleet``, ``keep_spare`` and ``status``
    count on the loss of a rack, a zone, a cell, or all hosts with one value of a label.
