#!/usr/bin/env bash
# debian_root.sh [TARGET...]
#
# Runs `make demo test`, or the given targets, in a fresh Debian root that has only the packages which the README
# names. It needs root, debootstrap and the network. DEBIAN_SUITE chooses the release, and DEBIAN_ROOT a folder to
# keep and use again.
set -euo pipefail
cd "$(dirname "$0")/../.."

packages=$(sed -n 's/.*apt install \([a-z0-9+. -]*\).*/\1/p' README.md | head -n 1)
: "${packages:?README.md has no line with apt install}"
root=${DEBIAN_ROOT:-$(mktemp -d)}
[[ ${DEBIAN_ROOT:-} ]] || trap 'rm -rf --one-file-system "$root"' EXIT
[[ -e $root/etc/debian_version ]] || debootstrap --variant=minbase "${DEBIAN_SUITE:-bookworm}" "$root"

# The mounts belong to a namespace, and end with it. Nothing of this shell's environment gets in.
inside() {
    # shellcheck disable=SC2016
    unshare --mount bash -ec 'mount -t proc proc "$0/proc"; mount --rbind /sys "$0/sys"; mount --rbind /dev "$0/dev"
        exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive sh -ec "$1"' "$root" "$1"
}

cp /etc/hosts /etc/resolv.conf "$root/etc"
inside "apt-get update -qq; apt-get install -y -qq --no-install-recommends $packages"
# It trusts what this machine trusts, so pip works behind the same proxy.
install -D -m 644 /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/ca-certificates.crt"

rm -rf "$root/isthmus"
mkdir "$root/isthmus"
git ls-files -z | tar --create --null --files-from=- | tar --extract --directory="$root/isthmus"
inside "cd /isthmus; make ${*:-demo test}"
