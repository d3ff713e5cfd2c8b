---
galaxy_info:
  author: Quorate maintainers
  description: Record the master and its voters
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
