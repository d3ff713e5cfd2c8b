"""The job `verify`: trials of what otherwise shows only in an emergency. Each subject has a file."""
