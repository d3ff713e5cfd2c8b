--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: Check that one master is agreed and serves
    description:
      - Prints each voter's vote, position and lag, and changes nothing.
      - The play runs on C(quorate_voters), with C(gather_facts=false).
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_fail_on_findings:
        description: True to exit non-zero on any finding, or the kinds of findings that count.
        type: raw
        default: false
      quorate_observe_timeout:
        description: Seconds that a look at a host or a voter may take. One that answers and takes longer is
          degraded.
        type: raw
        default: 30
      quorate_master_name:
        description: The masters to act on, where C(quorate_master) lists several.
        type: list
        elements: str
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_heal
          - quorate_state_dir
          - quorate_master
          - quorate_voter
  inventory:
    short_description: The inventory's variables
    description: Only a description, with no tasks.
    options:
      quorate_cluster:
        description: The cluster's name.
        type: raw
        default: default
      quorate_heal:
        description: The C(grace), C(max_fences), C(window), C(restarts), C(max_age) and C(max_silence)
          of C(heal).
        type: raw
      quorate_state_dir:
        description: Where the host keeps its records.
        type: raw
        default: /var/lib/quorate
      quorate_master:
        description: The master, as C({name, service, address, ...}), or a list of them.
        type: raw
      quorate_voter:
        description: The voter's C(priority), C(witness), C(promotable), C(address) and C(ask).
        type: raw
