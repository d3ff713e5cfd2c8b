"""Takes steps on hosts: the journal, its recovery, fences and hooks."""
