"""The planners. No I/O, no clock, no Ansible.

`api` is the way in. Each layer uses only those before it: `rules` says what may be, `search` finds hosts, `steps`
finds a safe order, and `planners` puts the questions.
"""
