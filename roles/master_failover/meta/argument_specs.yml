--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: Replace a master that has failed
    description:
      - Asks the voters, stops or fences the old master, promotes the freshest candidate and moves the address.
      - The play runs on C(quorate_voters), with C(gather_facts=false).
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_confirm:
        description: Voters that answer, and may be replaced though they cannot be looked at, or be fenced.
          Also the silent host of a voter that is a guest, though it shows a sign of life.
        type: list
        elements: str
      quorate_confirm_fenced:
        description: Hosts that you have switched off by hand, and that stay off.
        type: list
        elements: str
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
      quorate_override_quorum:
        description: Go on with half of the voters, once all others are fenced.
        type: raw
        default: false
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_ledger
          - quorate_etcd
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
      quorate_ledger:
        description: A file's path, C(host:/path) or C(etcd://a:2379,b:2379); by default C(~/.local/state/quorate/CLUSTER.db).
        type: str
      quorate_etcd:
        description: For a ledger in etcd, its certificates, C(username), C(password) and C(timeout).
        type: raw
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
