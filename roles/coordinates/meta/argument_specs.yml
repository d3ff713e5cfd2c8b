---
argument_specs:
  main:
    short_description: Measure round trips between the hosts, and store their coordinates
    description:
      - Each host of the groups C(quorate_hosts) and C(quorate_voters) probes a bounded number of peers, far and near.
      - The role fits network coordinates to the round trips, stores them in the ledger, and prints the fit's error.
      - It reports silent hosts and pairs that could not reach each other, and goes on. In check mode it stores nothing.
      - The controller needs the Python library numpy.
    author: Quorate maintainers
    options:
      quorate_probe:
        description:
          - For each host, the C(address) and TCP C(port) at which its peers probe it.
          - Those of Ansible's own connection unless given.
        type: raw
      quorate_probe_peers:
        description: The most peers that one host probes, 16 unless given.
        type: raw
      quorate_probe_count:
        description: Handshakes with each peer, of which the shortest counts; 3 unless given.
        type: raw
      quorate_probe_deadline:
        description: Seconds that a host may spend on one of the two rounds, 5 unless given.
        type: raw
      quorate_ledger:
        description: The cluster's ledger; a file's path, C(host:/path) or C(etcd://a:2379,b:2379).
        type: str
      quorate_cluster:
        description: The cluster's name, V(default) unless given.
        type: str
