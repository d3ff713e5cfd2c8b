---
minor_changes:
  - >-
    The job ``verify`` proves by trial what otherwise shows only in an emergency: the fences, migration addresses, shared
    pools, ``libvirt-guests``, the ledger's place and the voters' guards. It leaves nothing behind, and fails on any finding.
