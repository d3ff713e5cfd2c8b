---
galaxy_info:
  author: Quorate maintainers
  description: Replace a master that has failed
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
