--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: Let heal act again
    description:
      - It ends a pause.
      - The play runs on C(quorate_hosts), C(quorate_voters) and C(localhost), with C(gather_facts=false).
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_ledger
          - quorate_etcd
          - quorate_state_dir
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
      quorate_state_dir:
        description: Where the host keeps its records.
        type: raw
        default: /var/lib/quorate
