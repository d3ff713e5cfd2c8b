minor_changes:
  - libvirt provider - ``quorate_bandwidth`` caps live migrations with their disk mirrors, and cold copies.
  - A call to a host compiles only the code that it uses, and only once. With the ``process`` provider it carries none of libvirt's.
