---
galaxy_info:
  author: Quorate maintainers
  description: Shut the named instances down
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
allow_duplicates: true
dependencies: []
