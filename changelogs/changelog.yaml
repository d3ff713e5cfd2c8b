---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: >-
        The first release. Jobs that adopt, place, migrate, drain, evacuate and rebalance libvirt guests; failover of a
        master by majority vote; a ledger in SQLite or etcd; status and network coordinates; and the planners as filters.
    release_date: "2026-12-25"
