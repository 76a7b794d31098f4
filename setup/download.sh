#!/usr/bin/env sh
# Usage: setup/download.sh DIRECTORY
# Unpacks this platform's binary into DIRECTORY. A release's commit records the URL of its
# archives and their checksums beside this script, so that the commit pins the binary.
set -eu

fail() {
  echo "loopward: $*" >&2
  exit 2
}

case $(uname -s)/$(uname -m) in
Linux/x86_64) platform=linux_amd64 ;;
Linux/aarch64) platform=linux_arm64 ;;
Darwin/x86_64) platform=darwin_amd64 ;;
Darwin/arm64) platform=darwin_arm64 ;;
MINGW*/* | MSYS*/* | CYGWIN*/*) platform=windows_amd64 ;;
*) fail "there is no release archive for $(uname -sm): build from source with go install" ;;
esac
archive=loopward_$platform.tar.gz

# Staging inside DIRECTORY makes the final move atomic.
mkdir -p "$1"
stage=$(mktemp -d "$1/download.XXXXXX")
trap 'rm -rf "$stage"' EXIT

url=$(cat "$(dirname "$0")/release-url.txt")/$archive
curl --fail --silent --show-error --location --retry 3 "$url" >"$stage/$archive" || fail "cannot download $url"
expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$(dirname "$0")/checksums.txt")
# macOS has shasum, and may lack sha256sum.
actual=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$stage/$archive")
[ "${actual%% *}" = "$expected" ] || fail "$archive has the SHA-256 ${actual%% *}, expected ${expected:-an entry in the checksums}"

(cd "$stage" && tar -xzf "$archive" && rm "$archive")
mv "$stage"/loopward* "$1"
