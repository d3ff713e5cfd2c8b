---
galaxy_info:
  author: Quorate maintainers
  description: Move the master, losing no write
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
