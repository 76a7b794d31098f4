#!/usr/bin/env sh
# Runs loopward for pre-commit, which clones this repository at the configured rev. The first
# run downloads the release's binary, or builds it if the rev is not a release.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
bin=$root/dist/hook

if [ ! -x "$bin/loopward" ]; then
  if [ -f "$root/setup/checksums.txt" ]; then
    sh "$root/setup/download.sh" "$bin"
  else
    echo "loopward: this rev is not a release, so it is built with Go and a C compiler" >&2
    go build -C "$root" -buildvcs=false -o "$bin/" ./cmd/loopward
  fi
fi
exec "$bin/loopward" "$@"
