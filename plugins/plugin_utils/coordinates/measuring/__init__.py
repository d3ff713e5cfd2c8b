"""The job `coordinates`, and what it and the modules for coordinates read from the inventory."""
