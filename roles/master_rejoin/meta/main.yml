---
galaxy_info:
  author: Quorate maintainers
  description: Bring voters back in line with the master
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
