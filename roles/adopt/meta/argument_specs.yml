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
    options:
      quorate_target:
        description: Hosts or guests to adopt; all by default.
        type: raw
      quorate_confirm_fenced:
        description: Hosts that you have switched off by hand, and that stay off.
        type: raw
      quorate_confirm:
        description: Another inventory's instances that this one takes over.
        type: raw
      quorate_allow_partial:
        description: Do the safe part of a plan that cannot be complete, and exit 0. True or false.
        type: raw
      quorate_step_timeout:
        description: Seconds that one step may take; 600 by default.
        type: raw
      quorate_lease_wait:
        description: Seconds to wait for the cluster's lease; 600 by default.
        type: raw
