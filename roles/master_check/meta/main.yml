---
galaxy_info:
  author: Quorate maintainers
  description: Check that one master is agreed and serves
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
