major_changes:
  - The jobs ``stop`` and ``reboot`` act on named instances. A stopped one stays so until ``start`` names it. ``reboot``
    takes a group's members in turn, within ``max_unavailable``, and runs the hook ``health`` after each turn. Both
    switch a master over first, and keep its majority.
minor_changes:
  - heal - starts a guest that a killed ``reboot`` or ``restore`` left stopped, and spends no restart on it.
