---
galaxy_info:
  author: Quorate maintainers
  description: Back the cluster's ledger up, restore it, or move it to another store
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
