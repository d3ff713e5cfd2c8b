#!/usr/bin/env bash
# bare.sh FOLDER: makes h1.raw and h2.raw, which have SSH and Python and no libvirt, and in debian/ a repository for them.
set -euo pipefail
# shellcheck disable=SC1091
source "$(dirname "$(readlink -f "$0")")/host.sh"
cd "$1"
PACKAGES=(systemd-sysv udev dbus kmod apparmor iproute2 procps openssh-server python3)
OFFERED=(
  python3-apt libvirt-daemon-system libvirt-clients python3-libvirt qemu-system-x86 qemu-utils ovmf xorriso dnsmasq-base
  nfs-common qemu-block-extra libvirt-daemon-driver-storage-rbd
)
# shellcheck disable=SC2016  # the variable is apt's
MIRROR=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)}

# shellcheck disable=SC2016  # the variable is the hook's
mmdebstrap --quiet --variant=minbase --include="${PACKAGES[*]}" --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --customize-hook='rm -f "$1"/var/cache/apt/archives/*.deb' \
  --customize-hook="APT_CONFIG=\$MMDEBSTRAP_APT_CONFIG apt-get -qq install --download-only ${OFFERED[*]}" \
  --customize-hook='mkdir debian && mv "$1"/var/cache/apt/archives/*.deb debian' \
  bookworm host ${MIRROR:+"$MIRROR"}
(cd debian && dpkg-scanpackages . >Packages 2>/dev/null)
echo 'deb [trusted=yes] http://192.0.2.1/debian ./' >host/etc/apt/sources.list

add_kernel_modules
add_network
save_time
: >host/etc/machine-id
ssh-keygen -q -t ed25519 -N '' -C controller -f key
install -D -m 644 key.pub host/root/.ssh/authorized_keys
for number in 1 2; do
  rm host/etc/ssh/ssh_host_*
  ssh-keygen -q -t ed25519 -N '' -C '' -f host/etc/ssh/ssh_host_ed25519_key
  echo "192.0.2.1$number $(<host/etc/ssh/ssh_host_ed25519_key.pub)" >>known_hosts
  mke2fs -q -t ext4 -E lazy_itable_init=0,lazy_journal_init=0 -d host "h$number.raw" 8G
done
rm -rf host
