"""Where the master jobs meet Ansible: their variables, their calls to voters, and their rounds."""
