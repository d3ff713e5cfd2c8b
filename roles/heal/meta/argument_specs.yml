---
argument_specs:
  main:
    short_description: Fence what is lost, fail masters over and restart instances, with nobody awake
    description:
      - It waits out the grace, asks the peers, fences what is lost, fails masters over, and restarts instances.
      - It is safe to run at any moment, and fails if a person is needed. In check mode it only says what it would do.
      - The play runs on C(quorate_hosts), C(quorate_voters) and C(localhost), with C(gather_facts=false).
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_all_inventories:
        description: Act on other inventories' instances too.
        type: raw
        default: false
      quorate_strategy:
        description: V(spread) or V(pack).
        type: raw
        default: spread
      quorate_hooks:
        description: Your task files, by the name of the hook.
        type: raw
      quorate_step_timeout:
        description: Seconds that one step may take.
        type: raw
        default: 600
      quorate_observe_timeout:
        description: Seconds that a look at a host or a voter may take. One that answers and takes longer is
          degraded.
        type: raw
        default: 30
      quorate_lease_wait:
        description: Seconds to wait for the cluster's lease.
        type: raw
        default: 600
