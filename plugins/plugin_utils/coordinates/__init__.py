"""Network coordinates in Consul's shape: distance, fitting and batched updates. No I/O, no clock, no Ansible."""
