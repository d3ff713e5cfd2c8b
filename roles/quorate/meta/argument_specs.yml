---
argument_specs:
  main:
    short_description: The one way through that every job on instances takes
    description:
      - It checks the input, takes the lease, observes the hosts, plans, takes the waves, and reports.
      - Use the role of a job, not this one. The variables here are those of the inventory, which all jobs share.
    author: Quorate maintainers
    options:
      quorate_job:
        description: The job to run. The role of each job sets it.
        type: raw
      quorate_cluster:
        description: The cluster's name; V(default) by default.
        type: raw
      quorate_ledger:
        description: A file's path, C(host:/path) or C(etcd://a:2379,b:2379); by default C(~/.local/state/quorate/CLUSTER.db).
        type: raw
      quorate_etcd:
        description: For a ledger in etcd, its certificates, C(username), C(password) and C(timeout).
        type: raw
      quorate_inventory:
        description: This inventory's name, as the owner of what it makes; by default its name in AWX, or its path.
        type: raw
      quorate_provider:
        description: V(libvirt), the default, or V(process).
        type: raw
      quorate_instances:
        description: The instances that should be, as a list or a mapping by name.
        type: raw
      quorate_instance:
        description: On an inventory host that is itself an instance, its keys.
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
      quorate_host:
        description: For each host, any host keys. What is not given is observed.
        type: raw
      quorate_libvirt:
        description: For each host, C(uri), C(migration_uri), C(migration_flags) and C(pools).
        type: raw
      quorate_fence:
        description: For each host, the C(agent) that switches its power, with its C(options), and the host C(via) which it runs.
        type: raw
      quorate_state_dir:
        description: For each host, where it keeps its records; C(/var/lib/quorate) by default.
        type: raw
