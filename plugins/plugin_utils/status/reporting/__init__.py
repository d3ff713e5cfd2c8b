"""Keeps statuses and the history in the ledger, and writes the page and the metrics."""
