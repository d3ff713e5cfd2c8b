---
argument_specs:
  main:
    short_description: Take hosts back, and return their instances
    description:
      - It switches a fenced host on, removes its stale definitions, and starts what waits on it.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.restore) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:
      quorate_target:
        description: The hosts to take back. Required.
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
      quorate_hooks:
        description: Your task files, by the name of the hook.
        type: raw
      quorate_step_timeout:
        description: Seconds that one step may take; 600 by default.
        type: raw
      quorate_lease_wait:
        description: Seconds to wait for the cluster's lease; 600 by default.
        type: raw
