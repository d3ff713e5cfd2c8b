---
name: CI
"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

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
        # A change is tested on the oldest and the newest ansible-core. The weekly run takes those between too.
        core: >-
          ${{ fromJSON(github.event_name == 'schedule'
          && '["2.16", "2.17", "2.18", "2.19", "2.20", "2.21", "newest"]' || '["2.16", "newest"]') }}
    container:
      # The lab needs Debian 12, and makes namespaces and mounts.
      image: python:${{ contains(fromJSON('["2.16", "2.17"]'), matrix.core) && '3.10' || '3.13' }}-bookworm
      options: --privileged --init --tmpfs /tmp:exec
    env:
      PYTHON: /usr/bin/python3
      CORE_PYTHON: /usr/local/bin/python3
      CORE: ${{ matrix.core }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a test runs the first release
      - name: Prepare the container
        run: |
          apt-get -qq update && apt-get -qq install -y python3-venv
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Lint and test
        run: .ci/run
