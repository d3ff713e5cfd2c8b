"""A file for each playbook. `run` is the whole job; other jobs may call the generator that it wraps."""
