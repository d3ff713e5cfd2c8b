---
# Put the built collection beside this file as quorate-cluster.tar.gz, then: ansible-builder build -t quorate-ee
version: 3
images:
  base_image:
    name: fedora:latest
dependencies:
  python_interpreter:
    package_system: python3
    python_path: /usr/bin/python3
  ansible_core:
    package_pip: ansible-core
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: collections/quorate-cluster.tar.gz
        type: file
  # Agents run in the job's container, unless a host's quorate_fence names another machine in `via`.
  system:
    - fence-agents-ipmilan [platform:rpm]
    - fence-agents-redfish [platform:rpm]
additional_build_files:
  - src: quorate-cluster.tar.gz
    dest: collections
