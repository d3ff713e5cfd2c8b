---
argument_specs:
  main:
    short_description: Move the named instances off their hosts
    description:
      - Running guests move live where they can.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.migrate) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:
      quorate_target:
        description: The instances to move. Required.
        type: raw
      quorate_destination:
        description: The host, or the hosts, to move to. Without it the planner chooses.
        type: raw
      quorate_allow_partial:
        description: Do the safe part of a plan that cannot be complete, and exit 0. True or false.
        type: raw
      quorate_strategy:
        description: V(spread), the default, or V(pack).
        type: raw
      quorate_waive:
        description: Hard groups to treat as soft for this run.
        type: raw
      quorate_avoid:
        description: Hosts that take nothing in this run.
        type: raw
      quorate_keep_spare:
        description: Use no room that is needed to survive the loss of a host. True or false.
        type: raw
      quorate_cross_cell:
        description: Let a move leave its cell. True or false.
        type: raw
      quorate_max_parallel:
        description: Migrations that leave one host at once; 2 by default.
        type: raw
      quorate_report:
        description: With C(--check), a file in which to draw the plan as an HTML page.
        type: raw
      quorate_all_inventories:
        description: Act on other inventories' instances too. True or false.
        type: raw
      quorate_step_timeout:
        description: Seconds that one step may take; 600 by default.
        type: raw
      quorate_lease_wait:
        description: Seconds to wait for the cluster's lease; 600 by default.
        type: raw
