"""How the controller finds a ledger, connects to it, and waits for its lease."""
