---
minor_changes:
  - >-
    The job ``watch`` installs a systemd service that probes the hosts and masters every second, and runs ``heal`` on a
    change and once a minute. The same watcher runs in the foreground, and as a source and a rulebook for Event-Driven Ansible.
  - The manual has alert rules for Prometheus, and a schedule of ``heal`` for AWX.
