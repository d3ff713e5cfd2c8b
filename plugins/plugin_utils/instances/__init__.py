"""The jobs on instances: `observe` finds what is, a planner what to do, and `execute` does it."""
