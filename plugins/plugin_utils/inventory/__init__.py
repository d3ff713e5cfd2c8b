"""Between Ansible's inventory and a fleet, in both directions."""
