---
galaxy_info:
  author: Quorate maintainers
  description: Install, update or remove the service that runs heal
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
