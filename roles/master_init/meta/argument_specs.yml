--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: Record the master and its voters
    description:
      - Takes over a master that serves, with no restart, or promotes O(quorate_candidate). Run it again to change the
        voters or renew the guards.
      - The play runs on C(quorate_voters), with C(gather_facts=false).
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_hooks:
        description: Your task files, by the name of the hook.
        type: raw
      quorate_step_timeout:
        description: Seconds for one command that starts, stops or promotes the service.
        type: raw
        default: 300
      quorate_observe_timeout:
        description: Seconds that a look at a host or a voter may take. One that answers and takes longer is
          degraded.
        type: raw
        default: 30
      quorate_master_name:
        description: The masters to act on, where C(quorate_master) lists several.
        type: list
        elements: str
      quorate_candidate:
        description: The voter to promote.
        type: list
        elements: str
      quorate_accept_loss:
        description: Allow a candidate that may lack commits, as when it is behind, or a synchronous standby
          is silent.
        type: raw
        default: false
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_fence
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
      quorate_fence:
        description: The C(agent) that switches the host's power, with its C(options), its C(timeout), and
          the host C(via) which it runs, or C(peer). A list of these is tried in order.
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
