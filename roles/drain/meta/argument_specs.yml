---
argument_specs:
  main:
    short_description: Empty live hosts
    description:
      - They stay in maintenance, and take nothing, until they are restored.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.drain) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_target:
        description: The hosts to empty. Required.
        type: list
        elements: str
      quorate_confirm:
        description: Masters that may lose their majority or their commits, or go down.
        type: list
        elements: str
      quorate_allow_partial:
        description: Do the safe part of a plan that cannot be complete, and exit 0.
        type: raw
        default: false
      quorate_all_inventories:
        description: Act on other inventories' instances too.
        type: raw
        default: false
      quorate_strategy:
        description: V(spread) or V(pack).
        type: raw
        default: spread
      quorate_waive:
        description: Hard groups to treat as soft for this run.
        type: list
        elements: str
      quorate_avoid:
        description: Hosts that take nothing in this run.
        type: list
        elements: str
      quorate_keep_spare:
        description: Use no room that is needed to survive the loss of a host, or of what O(quorate_spare_for)
          names.
        type: raw
        default: false
      quorate_spare_for:
        description: The loss that O(quorate_keep_spare) keeps room for; V(host), V(rack), V(zone), V(cell)
          or a label's key.
        type: raw
        default: host
      quorate_cross_cell:
        description: Let a move leave its cell.
        type: raw
        default: false
      quorate_max_parallel:
        description: Migrations that leave one host at once.
        type: raw
        default: 2
      quorate_bandwidth:
        description: The most MiB/s that each migration or move of disks may use, as a whole number or a size
          such as V(100MiB). No limit by default.
        type: raw
      quorate_hooks:
        description: Your task files, by the name of the hook.
        type: raw
      quorate_report:
        description: With C(--check), a file in which to draw the plan as an HTML page.
        type: str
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
