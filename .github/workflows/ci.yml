name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        script: [.ci/run, tests/extended]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      # Tests make mount and network namespaces, and leave daemons for an init to reap.
      options: --privileged --init
    env:
      CCACHE_DIR: /var/cache/ccache
    steps:
      - name: Install what the actions need
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates git zstd
          git config --system safe.directory '*'
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The extended suite builds released agents from the history.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ matrix.script }}-${{ github.sha }}
          restore-keys: ccache-${{ matrix.script }}-
      - run: ${{ matrix.script }}
      - if: matrix.script == '.ci/run'
        run: deploy/package
      - if: matrix.script == '.ci/run'
        uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages/shaderlog*
          if-no-files-found: error
