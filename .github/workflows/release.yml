# The logic is in scripts/release.sh; see docs/releasing.md.
name: release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The new version, such as v1.2.3. The workflow creates its tag.
        required: true

env:
  VERSION: ${{ inputs.version }}

permissions: {}

concurrency: release

jobs:
  build:
    strategy:
      matrix:
        # Each platform builds natively, since the binary needs cgo.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # the tags show whether this version exists
      - run: scripts/release.sh check "$VERSION"
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          cache: false # a release trusts nothing that another run stored
      - run: scripts/release.sh archive "$VERSION"
      - run: tar -xzf dist/*.tar.gz && ./loopward demo
      - if: runner.os == 'Linux'
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          scripts/release.sh image "$VERSION"
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist-${{ runner.os }}-${{ runner.arch }}
          path: dist/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # the tags show whether this is the newest release
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist/
      - run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
        env:
          GH_TOKEN: ${{ github.token }}
      - id: image
        run: scripts/release.sh manifest "$VERSION" >>"$GITHUB_OUTPUT"
      - run: scripts/release.sh checksums "$VERSION"
      - run: scripts/release.sh formula "$VERSION"
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-checksums: dist/checksums.txt
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
          create-storage-record: false
      - run: scripts/release.sh pin "$VERSION" "$DIGEST"
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
      - run: scripts/release.sh publish "$VERSION"
        env:
          GH_TOKEN: ${{ github.token }}
      - run: if [ -n "$GH_TOKEN" ]; then scripts/release.sh tap "$VERSION"; fi
        env:
          GH_TOKEN: ${{ secrets.HOMEBREW_TAP_TOKEN }}
