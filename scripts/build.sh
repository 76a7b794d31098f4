#!/usr/bin/env bash
# Usage: scripts/build.sh OUTPUT [VERSION [OWNER/REPOSITORY]]
# Builds the binary for images and release archives, for the platform that "go env" names.
set -euo pipefail

output=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
cd "$(dirname "$0")/.."
case $(go env GOOS) in
# The tags select Go's DNS and user lookups, because glibc's do not work in a static binary.
linux) tags=netgo,osusergo link="-linkmode external -extldflags -static" ;;
windows) tags="" link="-extldflags -static" ;;
*) tags="" link="" ;;
esac
CGO_ENABLED=1 go build -trimpath -buildvcs=false -tags "$tags" -o "$output" \
  -ldflags "-s -w $link -X main.version=${2:-dev} ${3:+-X main.repository=$3}" \
  ./cmd/loopward
