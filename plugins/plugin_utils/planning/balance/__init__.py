"""The three stages of a rebalance: mending, going home, and evening the load."""
