--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: Measure round trips between the hosts, and store their coordinates
    description:
      - Each host of the groups C(quorate_hosts) and C(quorate_voters) probes a bounded number of peers, far and near.
      - The role fits network coordinates to the round trips, stores them in the ledger, and prints the fit's error.
      - It reports silent hosts and pairs that could not reach each other, and goes on. In check mode it stores nothing.
      - The controller needs the Python library numpy.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_probe_peers:
        description: The most peers that one host probes.
        type: raw
        default: 16
      quorate_probe_count:
        description: Handshakes with each peer, of which the shortest counts.
        type: raw
        default: 3
      quorate_probe_deadline:
        description: Seconds that a host may spend on one of the two rounds.
        type: raw
        default: 5
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_ledger
          - quorate_etcd
          - quorate_host
          - quorate_probe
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
      quorate_host:
        description: Any host keys. What is not given is observed.
        type: raw
      quorate_probe:
        description: The C(address) and TCP C(port) at which peers probe the host; those of Ansible's own
          connection by default.
        type: raw
