"""The planners: from a fleet and what is asked to waves of steps. `api` is the way in."""
