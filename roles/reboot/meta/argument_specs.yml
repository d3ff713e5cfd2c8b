---
argument_specs:
  main:
    short_description: Reboot the named instances
    description:
      - It takes the members of a group in turn, within max_unavailable.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.reboot) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_target:
        description: The instances to reboot. Required.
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
      quorate_waive:
        description: Hard groups to treat as soft for this run.
        type: list
        elements: str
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
