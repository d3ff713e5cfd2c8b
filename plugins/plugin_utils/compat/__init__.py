"""What every plugin needs of Ansible: variables, errors, the guard of a play, and calls to hosts."""
