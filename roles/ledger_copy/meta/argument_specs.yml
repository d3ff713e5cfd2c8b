--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: Back the cluster's ledger up, restore it, or move it to another store
    description:
      - Copies the ledger as it is between two jobs. No host is asked.
      - A copy that was interrupted is finished by running it again.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_lease_wait:
        description: Seconds to wait for the cluster's lease.
        type: raw
        default: 600
      quorate_source:
        description: The ledger to read, such as a backup; C(quorate_ledger) by default.
        type: str
      quorate_destination:
        description: Where to write; C(quorate_ledger) by default.
        type: str
      quorate_move:
        description: Seal the source, so that any later run on it is refused and told the new address.
        type: raw
        default: false
      quorate_overwrite:
        description: Allow writing over a ledger that has been used, another ledger, or a newer copy.
        type: raw
        default: false
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_ledger
          - quorate_etcd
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
