#!/usr/bin/env bash
# root.sh FOLDER: fills FOLDER with a plain Debian 12 in root/, and the User-Mode Linux kernel in uml/.
set -euo pipefail
cd "$1"
PACKAGES=(
  systemd-sysv udev dbus kmod apparmor iproute2 procps openssh-server sudo netcat-openbsd nftables
  libvirt-daemon-system libvirt-clients python3-libvirt virtinst qemu-system-x86 qemu-utils ovmf xorriso
  nfs-kernel-server lvm2 dmsetup postgresql sbd fence-agents
)
# shellcheck disable=SC2016  # the variable is apt's
MIRROR=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)}

mmdebstrap --quiet --variant=minbase --include="${PACKAGES[*]}" --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/lib/python3/dist-packages/botocore/data/*' \
  bookworm root ${MIRROR:+"$MIRROR"}
apt-get -qq -o APT::Sandbox::User=root download user-mode-linux
dpkg-deb -x user-mode-linux_*.deb uml
rm user-mode-linux_*.deb
