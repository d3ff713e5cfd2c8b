---
galaxy_info:
  author: Quorate maintainers
  description: Measure round trips between the hosts, and store their coordinates
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
