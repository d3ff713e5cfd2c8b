---
name: CI
"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    name: ansible-core ${{ matrix.core }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - {core: "2.16", python: "3.10"}
          - {core: newest, python: "3.13"}
    container:
      # The lab needs Debian 12, and makes namespaces and mounts.
      image: python:${{ matrix.python }}-bookworm
      options: --privileged --init --tmpfs /tmp:exec
    env:
      PYTHON: /usr/bin/python3
      CORE_PYTHON: /usr/local/bin/python3
      CORE: ${{ matrix.core }}
    steps:
      - uses: actions/checkout@v4
      - name: Prepare the container
        run: |
          apt-get -qq update && apt-get -qq install -y python3-venv
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Lint and test
        run: .ci/run
