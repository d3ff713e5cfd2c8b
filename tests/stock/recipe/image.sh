#!/usr/bin/env bash
# image.sh FOLDER: makes host.raw, which every host boots, and its SSH keys. What root.sh built must lie in FOLDER/../root.
set -euo pipefail
# shellcheck disable=SC1091
source "$(dirname "$(readlink -f "$0")")/host.sh"
cd "$1"

add_logins() {
  ssh-keygen -q -t ed25519 -N '' -C stock -f key
  in_host useradd -m -s /bin/bash ops
  echo 'ops ALL=(ALL) NOPASSWD: ALL' >host/etc/sudoers.d/ops
  install -D -m 644 key.pub host/home/ops/.ssh/authorized_keys
  install -D -m 644 key.pub host/root/.ssh/authorized_keys
  install -m 600 key host/root/.ssh/id_ed25519
  echo "* $(<host/etc/ssh/ssh_host_ed25519_key.pub)" | tee known_hosts >host/etc/ssh/ssh_known_hosts
}

cp -a "$BUILT/root" host
add_kernel_modules
add_network
add_logins
save_time /usr/share/virt-manager
: >host/etc/machine-id # each host draws its own
in_host systemctl -q disable libvirt-guests nfs-server # the manual asks for the first; only nas starts the second
in_host systemctl -q disable postgresql                # only the story of the master starts it
mke2fs -q -t ext4 -E lazy_itable_init=0,lazy_journal_init=0 -d host host.raw 8G
rm -rf host
cp "$BUILT/uml/usr/bin/linux.uml" .
