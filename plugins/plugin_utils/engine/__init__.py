"""Runs any job: a generator that yields rounds of calls, and gets their replies."""
