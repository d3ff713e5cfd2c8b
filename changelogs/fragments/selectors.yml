minor_changes:
  - fleet lookup - a host's size comes from its gathered facts where neither the inventory nor ``host_defaults`` gives it.
bugfixes:
  - Selectors that cannot mean what was typed are refused, with the right spelling. ``rack != r1`` used to choose rack
    ``r1`` too. So are a soft group's scope that no host has, racks or labels that differ only by letter case, a space or
    their type, and names that YAML reads as another number.
