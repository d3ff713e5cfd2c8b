--- # noqa: schema[role-arg-spec]
# Ansible takes aliases here, but the linter's schema lacks them.
argument_specs:
  main:
    short_description: Install, update or remove the service that runs heal
    description:
      - Run it on the group C(quorate_watchers), or on localhost if there is no such group.
      - The service probes the hosts and masters every second, and runs C(heal) on a change and once a minute.
      - It runs ansible-playbook from this run's folder, with its inventory, options and settings.
    options:  # from here on written by `make specs`
      from_the_inventory:
        description: Not a variable itself. Its aliases are described under the entry point C(inventory).
        type: raw
        aliases:
          - quorate_cluster
          - quorate_watch
          - quorate_watch_ports
  inventory:
    short_description: The inventory's variables
    description: Only a description, with no tasks.
    options:
      quorate_cluster:
        description: The cluster's name.
        type: raw
        default: default
      quorate_watch:
        description: 'The watcher''s service, as C({state, check, name, ...}). V({check: true}) only logs
          what C(heal) would do.'
        type: raw
      quorate_watch_ports:
        description: The TCP ports that the watcher probes on the host; by default that of SSH, and 5432
          on a voter of PostgreSQL.
        type: raw
