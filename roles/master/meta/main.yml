---
galaxy_info:
  author: Quorate maintainers
  description: The rounds that the master_* roles share
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
