---
namespace: quorate
name: cluster
version: 1.1.0
description: Place, drain and evacuate KVM guests, and fail a master over by majority vote, with no control plane
readme: README.md
authors:
  - Quorate maintainers
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, cloud, database, libvirt, kvm]
# Galaxy demands this key. The address is a placeholder, since the project has no public one yet.
repository: https://example.org/quorate/cluster
dependencies: {}
build_ignore:
  - .*
  - "*/.*"
  - "*.db"
  - "*.log"
  - "*.tar.gz"
  - "*~"
  - venv
  - CONTRIBUTING.md
  - Makefile
  - demo
  - pyproject.toml
  - requirements-dev.txt
  - tests
