#!/usr/bin/env bash
# Puts loopward on the PATH. With Docker on Linux it comes from the image that the main action
# runs, so that one digest pins both. Elsewhere it comes from the release's archive.
set -euo pipefail

root=$(dirname "$0")/..
bin=$(mktemp -d "$RUNNER_TEMP/loopward-XXXXXX")

if [[ $RUNNER_OS == Linux ]] && command -v docker >/dev/null; then
  image=$(sed -n 's|^ *image: docker://||p' "$root/action.yml")
  if [[ -z $image ]]; then # no release: build what was checked out
    image=$(docker build --quiet "$root")
  fi
  container=$(docker create "$image")
  trap 'docker rm "$container" >/dev/null' EXIT
  docker cp "$container:/usr/local/bin/loopward" "$bin/loopward"
elif [[ -f $root/setup/checksums.txt ]]; then
  sh "$root/setup/download.sh" "$bin"
else
  echo "::error title=loopward::Without Docker on Linux, this action needs a release, such as @v1, and not a branch."
  exit 2
fi

echo "$bin" >>"$GITHUB_PATH"
"$bin/loopward" version
