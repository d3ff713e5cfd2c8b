--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: The one way through that every job takes
    description:
      - It starts a job, carries its calls to the hosts, and reports.
      - Use the role of a job, not this one. The variables here are those that all jobs on instances share.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_job:
        description: The job to run. The role of each job sets it.
        type: str
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_ledger
          - quorate_etcd
          - quorate_inventory
          - quorate_provider
          - quorate_instances
          - quorate_groups
          - quorate_flavors
          - quorate_quotas
          - quorate_enabled_policies
          - quorate_address_pools
          - quorate_instance
          - quorate_host
          - quorate_libvirt
          - quorate_fence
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
      quorate_inventory:
        description: This inventory's name, as the owner of what it makes; by default its name in AWX, or
          its repository and path.
        type: str
      quorate_provider:
        description: What runs the instances, V(libvirt) or V(process).
        type: raw
        default: libvirt
      quorate_instances:
        description: The instances that should be, as a list or a mapping by name.
        type: raw
      quorate_groups:
        description: Affinity and anti-affinity groups, as a list or a mapping by name.
        type: raw
      quorate_flavors:
        description: Sizes, by name.
        type: raw
      quorate_quotas:
        description: Limits, by project.
        type: raw
      quorate_enabled_policies:
        description: The policies that a group may have; all four by default.
        type: raw
      quorate_address_pools:
        description: Networks from which an instance with a C(network) gets its address.
        type: raw
      quorate_instance:
        description: On an inventory host that is itself an instance, its keys.
        type: raw
      quorate_host:
        description: Any host keys. What is not given is observed.
        type: raw
      quorate_libvirt:
        description: The host's C(uri), C(migration_uri), C(migration_flags) and C(pools).
        type: raw
      quorate_fence:
        description: The C(agent) that switches the host's power, with its C(options), its C(timeout), and
          the host C(via) which it runs, or C(peer). A list of these is tried in order.
        type: raw
      quorate_state_dir:
        description: Where the host keeps its records.
        type: raw
        default: /var/lib/quorate
