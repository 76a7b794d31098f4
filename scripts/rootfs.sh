#!/usr/bin/env bash
# Usage: scripts/rootfs.sh DIRECTORY
# Copies the image's runtime dependencies to DIRECTORY: the host Debian system's git, its
# shared libraries, and the root certificates.
set -euo pipefail

root=$1
mkdir -p "$root/var/lib/dpkg/status.d"
mkdir -m 1777 "$root/tmp"

programs=(/usr/bin/git /usr/lib/git-core/git-remote-http)
mapfile -t libraries < <(ldd "${programs[@]}" | grep -oP '\s\K/\S+' | sort -u)
cp --parents --dereference "${programs[@]}" "${libraries[@]}" /etc/ssl/certs/ca-certificates.crt "$root"
ln -s git-remote-http "$root/usr/lib/git-core/git-remote-https"
ln -s ../../bin/git "$root/usr/lib/git-core/git"

# Record the packages that the files came from, for image scanners and for their licences.
names=("${libraries[@]##*/}")
for package in $(dpkg-query --search "${programs[@]}" "${names[@]/#/*/}" | cut -d: -f1 | sort -u) ca-certificates; do
  dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/$package"
  install -D -m 644 "/usr/share/doc/$package/copyright" "$root/usr/share/doc/$package/copyright"
done
cp --parents --dereference /etc/os-release "$root"
