#!/usr/bin/env bash
# Usage: scripts/release.sh check|archive|image|manifest|checksums|formula|pin|publish|tap vX.Y.Z [DIGEST]
# The steps of a release, in order. See docs/releasing.md.
set -euo pipefail
cd "$(dirname "$0")/.."

die() {
  echo "release: $*" >&2
  exit 2
}

usage=$(sed -n '2s/^# //p' scripts/release.sh)
step=${1:-}
version=${2:-}
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || die "$usage"

# The owner comes from the repository, so a fork releases under its own name.
repository=${GITHUB_REPOSITORY:-org/loopward}
image=ghcr.io/$(tr '[:upper:]' '[:lower:]' <<<"$repository")
release_url=${GITHUB_SERVER_URL:-https://github.com}/$repository/releases/download/$version
dist=${DIST:-dist}

# build_archive also runs on macOS, so it uses neither GNU tar's options nor bash 4.
build_archive() {
  local stage name binary
  name=loopward_$(go env GOOS)_$(go env GOARCH).tar.gz
  binary=loopward$(go env GOEXE)
  stage=$(mktemp -d)
  scripts/build.sh "$stage/$binary" "$version" "$repository"
  cp LICENSE "$stage"
  mkdir -p "$dist"
  COPYFILE_DISABLE=1 tar -C "$stage" -cf - LICENSE "$binary" | gzip -n >"$dist/$name"
  rm -r "$stage"
  echo "$dist/$name"
}

# push_image pushes the image for the host architecture and records its digest for
# create_manifest, because a tag could be moved between the two jobs.
push_image() {
  local arch tag
  arch=$(go env GOARCH)
  tag=$image:$version-$arch
  docker build --tag "$tag" --build-arg "VERSION=$version" --build-arg "REPOSITORY=$repository" \
    --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$repository" .
  docker run --rm --network none "$tag" demo
  docker push "$tag"
  mkdir -p "$dist"
  docker inspect --format '{{index .RepoDigests 0}}' "$tag" >"$dist/$arch.image"
}

# create_manifest creates the multi-architecture manifest and prints the step's outputs.
create_manifest() {
  local index parts
  mapfile -t parts < <(cat "$dist"/*.image)
  docker buildx imagetools create --tag "$image:$version" "${parts[@]}" >&2
  index=$(docker buildx imagetools inspect --format '{{json .Manifest}}' "$image:$version")
  echo "name=$image"
  echo "digest=$(jq -er .digest <<<"$index")"
}

write_checksums() { (cd "$dist" && sha256sum loopward_*.tar.gz >checksums.txt); }

# print_formula_source prints the Homebrew stanza for one CPU of one operating system.
print_formula_source() {
  local archive=loopward_$1.tar.gz checksum
  checksum=$(awk -v name="$archive" '$2 == name { print $1 }' "$dist/checksums.txt")
  [[ -n $checksum ]] || die "checksums.txt has no entry for $archive"
  printf '    on_%s do\n      url "%s"\n      sha256 "%s"\n    end\n' "$2" "$release_url/$archive" "$checksum"
}

write_formula() {
  {
    printf 'class Loopward < Formula\n  desc "Merge gate for pull requests"\n'
    printf '  homepage "%s"\n  version "%s"\n  license "MIT"\n' "${release_url%/releases/*}" "${version#v}"
    for system in macos:darwin linux:linux; do
      printf '\n  on_%s do\n' "${system%:*}"
      print_formula_source "${system#*:}_arm64" arm
      print_formula_source "${system#*:}_amd64" intel
      printf '  end\n'
    done
    printf '\n  def install\n    bin.install "loopward"\n  end\n'
    printf '\n  test do\n    assert_match version.to_s, shell_output("#{bin}/loopward version")\n  end\nend\n'
  } >"$dist/loopward.rb"
}

# update_tap commits the formula to OWNER/homebrew-tap, unless this is a pre-release.
update_tap() {
  local path=repos/${repository%/*}/homebrew-tap/contents/Formula/loopward.rb blob
  [[ $version != *-* ]] || return 0
  blob=$(gh api "$path" --jq .sha) || blob= # the first release creates the file
  gh api --method PUT "$path" -f "message=loopward $version" -f "content=$(base64 -w0 "$dist/loopward.rb")" ${blob:+-f "sha=$blob"}
}

publish_release() {
  local flags=(--verify-tag --generate-notes)
  [[ $version != *-* ]] || flags+=(--prerelease)
  gh release create "$version" "${flags[@]}" "$dist"/loopward_*.tar.gz "$dist/checksums.txt" "$dist/loopward.rb"
}

# check_version fails before an image or a tag of an existing release could be replaced.
check_version() {
  [[ -z $(git tag --list "$version") ]] || die "the tag $version exists: choose a new version, and do not push its tag"
}

# pin_image creates a detached child commit of HEAD whose action.yml references the image by
# digest, and which records the archives' checksums. It tags that commit vX.Y.Z, the only form that Dependabot reads as a version, and
# action-vX.Y.Z, and moves vX to it unless a newer release exists.
pin_image() {
  local digest=$1 major=${version%%.*} pinned commit newest refs
  [[ $digest =~ ^sha256:[0-9a-f]{64}$ ]] || die "invalid image digest '$digest': expected sha256:<64 hex digits>"
  pinned=$(git show HEAD:action.yml | sed "/# A release replaces/d; s|image: Dockerfile\$|image: docker://$image@$digest|")
  [[ $pinned == *"@$digest"* ]] || die "action.yml has no line 'image: Dockerfile' to replace"

  commit=$(
    set -e
    GIT_INDEX_FILE=$(git rev-parse --git-path release-index)
    export GIT_INDEX_FILE
    git read-tree HEAD
    # GITHUB_TOKEN may not push workflows that differ from those of every branch tip.
    git ls-files -z .github/workflows | git update-index -z --force-remove --stdin
    git update-index --cacheinfo "100644,$(git hash-object -w --stdin <<<"$pinned"),action.yml"
    git update-index --add --cacheinfo "100644,$(git hash-object -w "$dist/checksums.txt"),setup/checksums.txt"
    git update-index --add --cacheinfo "100644,$(git hash-object -w --stdin <<<"$release_url"),setup/release-url.txt"
    git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
      commit-tree "$(git write-tree)" -p HEAD -m "Pin the image of $version"
    rm "$GIT_INDEX_FILE"
  )
  git tag "$version" "$commit"
  refs=("refs/tags/$version" "$commit:refs/tags/action-$version")
  newest=$(git tag --list "$major.*" --sort=-version:refname | sed '/-/d' | sed -n 1p)
  [[ $version != "$newest" ]] || refs+=("+$commit:refs/tags/$major")
  git push --atomic origin "${refs[@]}"
}

case $step in
check) check_version ;;
archive) build_archive ;;
image) push_image ;;
manifest) create_manifest ;;
checksums) write_checksums ;;
formula) write_formula ;;
pin) pin_image "${3:-}" ;;
publish) publish_release ;;
tap) update_tap ;;
*) die "$usage" ;;
esac
