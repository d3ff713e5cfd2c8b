#!/usr/bin/env bash
# image.sh FOLDER: makes host.raw, which every host boots, and its SSH keys. What root.sh built must lie in FOLDER/../root.
set -euo pipefail
cd "$1"
BUILT=../root
IDLE_UNITS=(
  apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer
  getty.target ldconfig.service systemd-journal-catalog-update.service systemd-logind.service
)

in_host() { chroot host "$@"; }

add_kernel_modules() {
  mkdir -p host/lib/modules
  cp -a "$BUILT"/uml/usr/lib/uml/modules/* host/lib/modules/
  in_host depmod "$(ls host/lib/modules)"
}

# The kernel's command line gives each host its name, $ADDRESS and $MAC.
add_network() {
  rm -f host/etc/{hostname,resolv.conf}
  printf '%s\n' '127.0.0.1 localhost' '192.0.2.10 nas' '192.0.2.11 h1' '192.0.2.12 h2' >host/etc/hosts
  cat >host/etc/systemd/system/bridge.service <<'END'
[Unit]
Before=network.target
Wants=network.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=ip link add br0 address ${MAC} up type bridge
ExecStart=ip link set vec0 master br0 up
ExecStart=ip address add ${ADDRESS}/24 dev br0
[Install]
WantedBy=multi-user.target
END
  in_host systemctl -q enable bridge
}

add_logins() {
  ssh-keygen -q -t ed25519 -N '' -C stock -f key
  in_host useradd -m -s /bin/bash ops
  echo 'ops ALL=(ALL) NOPASSWD: ALL' >host/etc/sudoers.d/ops
  install -D -m 644 key.pub host/home/ops/.ssh/authorized_keys
  install -D -m 644 key.pub host/root/.ssh/authorized_keys
  install -m 600 key host/root/.ssh/id_ed25519
  echo "* $(<host/etc/ssh/ssh_host_ed25519_key.pub)" | tee known_hosts >host/etc/ssh/ssh_known_hosts
}

save_time() {
  sed -i /pam_systemd/d host/etc/pam.d/common-session # or a login can take half a minute
  echo 'KexAlgorithms curve25519-sha256' >host/etc/ssh/sshd_config.d/quick.conf
  in_host systemctl -q mask "${IDLE_UNITS[@]}"
  in_host python3 -m compileall -qq /usr/lib/python3 /usr/lib/python3.11 /usr/share/virt-manager
}

cp -a "$BUILT/root" host
add_kernel_modules
add_network
add_logins
save_time
: >host/etc/machine-id # each host draws its own
in_host systemctl -q disable libvirt-guests nfs-server # the manual asks for the first; only nas starts the second
in_host systemctl -q disable postgresql                # only the story of the master starts it
mke2fs -q -t ext4 -E lazy_itable_init=0,lazy_journal_init=0 -d host host.raw 8G
rm -rf host
cp "$BUILT/uml/usr/bin/linux.uml" .
