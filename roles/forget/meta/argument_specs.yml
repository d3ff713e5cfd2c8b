---
argument_specs:
  main:
    short_description: Drop retired hosts or instances from the ledger
    description:
      - No guest is stopped, and no disk is touched.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.forget) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_target:
        description: The hosts or instances to forget. Required.
        type: list
        elements: str
      quorate_confirm:
        description: Instances to give up, though their host is silent or is being forgotten.
        type: list
        elements: str
      quorate_all_inventories:
        description: Act on other inventories' instances too.
        type: raw
        default: false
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
