---
argument_specs:
  main:
    short_description: Check that one master is agreed and serves
    description:
      - Prints each voter's vote, position and lag, and changes nothing.
      - The play runs on C(quorate_voters), with C(gather_facts=false).
    author: Quorate maintainers
    options:
      quorate_master:
        description: The master, as C({name, service, address, ...}), or a list of them.
        type: raw
      quorate_master_name:
        description: The masters to act on, where O(quorate_master) lists several.
        type: raw
      quorate_voter:
        description: For each host, C({priority, witness, address, ask}).
        type: raw
      quorate_cluster:
        description: The cluster's name, V(default) unless given.
        type: raw
      quorate_state_dir:
        description: Where a host keeps its records, V(/var/lib/quorate) unless given.
        type: raw
