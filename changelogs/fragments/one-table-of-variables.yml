---
minor_changes:
  - >-
    A near miss of a variable's name, such as ``quorate_taget``, is refused with the right spelling. Any other unknown
    ``quorate_*`` name gets a warning, and so does ``quorate_instances`` that is set outside the group ``quorate_hosts``.
  - Every job reads a list alike, also as JSON text. ``ansible-doc -t role`` shows each variable's default.
  - A limit that hides no host from the job, such as ``--limit all``, is accepted.
  - >-
    Clones of one git repository are one inventory, whatever their folders are called. A name that a ledger has on record
    stays valid.
bugfixes:
  - >-
    The roles work in your own play when ``localhost`` lacks a variable that ``quorate_fence`` or ``quorate_master`` is
    made from.
