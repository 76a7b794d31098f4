name: test

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 26
      - name: Allow the network namespace in which the tests run act
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      # Not in .ci/run, which must also work where the vulnerability database is unreachable.
      - run: make vulncheck

  # The end-to-end tests use POSIX signals and shell stubs, so Windows runs the
  # packages that need neither, and the demo.
  laptop:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: macos-15, packages: ./change/... ./judge/... ./gate/... ./policy/... ./audit/... ./pipeline/... ./internal/git/... ./test/mcp}
          - {runner: windows-2025, packages: ./judge/... ./gate/... ./policy/... ./audit/... ./pipeline/...}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      - run: go run ./cmd/loopward demo
      - run: go test -short ${{ matrix.packages }}

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: docker build --tag loopward .
      - run: docker run --rm --network none loopward demo
