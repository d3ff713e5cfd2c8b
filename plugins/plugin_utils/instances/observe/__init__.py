"""What the hosts show, and what follows from it for the ledger and the fleet."""
