---
argument_specs:
  main:
    short_description: Back the cluster's ledger up, restore it, or move it to another store
    description:
      - Copies the ledger as it is between two jobs. No host is asked.
      - A copy that was interrupted is finished by running it again.
    author: Quorate maintainers
    options:
      quorate_source:
        description: The ledger to read, such as a backup. Defaults to O(quorate_ledger).
        type: str
      quorate_destination:
        description: Where to write. Defaults to O(quorate_ledger).
        type: str
      quorate_move:
        description: True seals the source, so that any later run on it is refused and told the new address.
        type: raw
      quorate_overwrite:
        description: True allows writing over a ledger that has been used, another ledger, or a newer copy.
        type: raw
      quorate_ledger:
        description: The cluster's ledger; a file's path, C(host:/path) or C(etcd://a:2379,b:2379).
        type: str
      quorate_cluster:
        description: The cluster's name, V(default) unless given.
        type: str
      quorate_lease_wait:
        description: Seconds to wait for a running job, 600 unless given.
        type: raw
