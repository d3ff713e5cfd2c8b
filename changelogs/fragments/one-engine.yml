---
minor_changes:
  - >-
    Every job has one shape of result, with ``reason``, ``notes``, ``problems`` and ``summary``. It is the artifact, and also
    the variable ``quorate`` for the next task.
  - >-
    Jobs print fewer lines, and a line of progress every 10 s during a long step. A failure is not repeated under the summary.
    Under a JSON callback, the summary goes to stderr.
  - A run renews its lease during a long step.
  - libvirt - the summary says when a rescued guest comes without its TPM state, UEFI variables, optional CD or screen password.
bugfixes:
  - >-
    A damaged record of the ledger, or a damaged kept definition, holds up only its own instance. ``status`` reports it as
    ``record_damaged``, and ``adopt`` writes it anew. One cut definition made ``evacuate`` fence a host and save nobody.
  - A job that fails after it has changed something no longer says that nothing changed.
  - A host that an earlier task has dropped from the play is still asked, and no longer taken for silent.
