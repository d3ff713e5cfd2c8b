# shellcheck shell=bash
# What image.sh and bare.sh both do to the root in ./host. What root.sh built must lie in ../root.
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

save_time() {
  sed -i /pam_systemd/d host/etc/pam.d/common-session # or a login can take half a minute
  echo 'KexAlgorithms curve25519-sha256' >host/etc/ssh/sshd_config.d/quick.conf
  in_host systemctl -q mask "${IDLE_UNITS[@]}"
  in_host python3 -m compileall -qq /usr/lib/python3 /usr/lib/python3.11 "$@"
}
