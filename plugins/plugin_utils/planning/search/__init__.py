"""Finds a host for each guest of a batch. It knows nothing of the order of steps."""
