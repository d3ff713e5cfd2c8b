"""The three stages of a rebalance: fixing violations, returning home, and levelling the load."""
