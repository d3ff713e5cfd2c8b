---
argument_specs:
  main:
    short_description: Move the master, losing no write
    description:
      - Stops the master cleanly, waits for the candidate to catch up, and promotes it. It needs no fence.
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
      quorate_step_timeout:
        description: Seconds for one command that starts, stops or promotes the service, 300 unless given.
        type: raw
      quorate_candidate:
        description: The voter to promote.
        type: raw
      quorate_accept_loss:
        description: True goes on even if the master's position cannot be read once it is stopped.
        type: raw
