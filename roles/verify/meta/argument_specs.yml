---
argument_specs:
  main:
    short_description: Prove by trial what otherwise shows only in an emergency
    description:
      - Tries each fence, the migration addresses, the shared pools, libvirt-guests, the ledger's place and each guard.
      - It leaves nothing behind, also in check mode, which runs the same trials. It fails on any finding.
      - The play runs on C(quorate_hosts) and C(quorate_voters), with C(gather_facts=false).
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_observe_timeout:
        description: Seconds that a look at a host or a voter may take. One that answers and takes longer is
          degraded.
        type: raw
        default: 30
      quorate_probe_peers:
        description: A host that has at most this many others tries them all; otherwise it tries half this number.
        type: raw
        default: 4
