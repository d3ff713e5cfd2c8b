---
argument_specs:
  main:
    short_description: Take existing hosts and guests into the ledger, with no restart
    description:
      - It also rebuilds a lost ledger from the hosts.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.adopt) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_target:
        description: Hosts or guests to adopt; all by default.
        type: list
        elements: str
      quorate_confirm:
        description: Another inventory's instances that this one takes over.
        type: list
        elements: str
      quorate_confirm_fenced:
        description: Hosts that you have switched off by hand, and that stay off.
        type: list
        elements: str
      quorate_allow_partial:
        description: Do the safe part of a plan that cannot be complete, and exit 0.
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
