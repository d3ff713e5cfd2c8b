#!/usr/bin/env bash
# The lab's namespaces. `Lab` copies this file into its folder, $LAB, and calls one function at a time:
#   machines.sh FUNCTION [ARGUMENT...]
# `run` starts the controller. Hosts nest in it, so the end of its pid 1 ends the whole lab.
set -euo pipefail
SELF=$(readlink -f "$0")
LAB=$(dirname "$SELF")
PATH=/usr/sbin:/usr/bin:/sbin:/bin
source "$LAB/settings" # HOSTS, LIBVIRT, CONTROLLER, BMC, and by host: ADDRESS, MAC

await() {
  local end=$((SECONDS + 120))
  until "$@" &>/dev/null; do
    ((SECONDS < end)) || { echo "gave up waiting for $*" >&2; return 1; }
    sleep .05
  done
}

# Lasts until its standard input closes, which happens however the caller ends.
run() {
  unshare --net --uts --ipc --pid --kill-child --mount-proc tini -- bash "$SELF" controller || true
  rm -rf --one-file-system "$LAB"
}

controller() {
  local host
  hostname controller
  mount -t tmpfs -o mode=755 tmpfs /run
  mount -t sysfs sysfs /sys
  mount_devices
  prepare_etc "$LAB/controller"
  mount --bind "$LAB/controller/etc" /etc
  ip link set lo up
  ip link add br0 address 02:00:00:00:00:01 up type bridge
  ip addr add "$CONTROLLER/24" dev br0
  ip addr add "$BMC/24" dev br0
  for host in "${HOSTS[@]}"; do
    prepare_host "$host"
    power_on "$host"
    ipmi_sim -n -c "$LAB/$host/bmc/lan.conf" -f "$LAB/$host/bmc/emu" -s "$LAB/$host/bmc" \
      </dev/null &>"$LAB/$host-bmc.log" &
  done
  touch "$LAB/ready"
  cat >/dev/null
}

# With no kvm node, libvirt behaves the same on every machine.
mount_devices() {
  mkdir /run/dev
  cp -a /dev/{null,zero,full,random,urandom,tty,ptmx,fd,stdin,stdout,stderr,net} /run/dev
  mkdir -m 1777 /run/dev/{shm,pts}
  mount --bind /run/dev /dev
  mount -t devpts devpts /dev/pts
}

# Root's home moves instead of being covered, since the checkout may lie under /root.
prepare_etc() {
  mkdir -p "$1/home"
  cp -a /etc/. "$1/etc"
  cp -R --remove-destination "$LAB/etc/." "$1/etc"
  sed -i -E "s|^(root:([^:]*:){4})[^:]*|\1$1/home|" "$1/etc/passwd"
  # QEMU's user comes with libvirt-daemon-system, which the lab does not install.
  grep -q ^libvirt-qemu: "$1/etc/passwd" || echo 'libvirt-qemu:x:64055:64055::/:/bin/false' >>"$1/etc/passwd"
  grep -q ^libvirt-qemu: "$1/etc/group" || echo 'libvirt-qemu:x:64055:' >>"$1/etc/group"
}

prepare_host() {
  local disk=$LAB/$1
  prepare_etc "$disk"
  mkdir -p "$disk"/var/{lib/libvirt/images,log/libvirt,cache,tmp}
  chmod 1777 "$disk/var/tmp"
  cp -a /var/lib/usbutils "$disk/var/lib" # virt-install reads usb.ids through a link to here
  install -d -o postgres -g postgres "$disk/var/lib/postgresql"
  install -d -o tss -m 750 "$disk/var/lib/swtpm-localca"
  rm -rf "$disk"/etc/{libvirt,postgresql,machine-id} && mkdir "$disk/etc/libvirt"
  tr -d - </proc/sys/kernel/random/uuid >"$disk/etc/machine-id"
  echo "host_uuid = \"$(</proc/sys/kernel/random/uuid)\"" >"$disk/etc/libvirt/libvirtd.conf"
  printf '%s\n' 'security_driver = "none"' 'namespaces = []' 'cgroup_controllers = []' 'stdio_handler = "file"' \
    >"$disk/etc/libvirt/qemu.conf"
  echo br0 >"$disk/uplink"
}

# Runs in the host's new namespaces, and becomes its pid 1.
boot() {
  local folder
  hostname "$1"
  mount -t tmpfs -o mode=755 tmpfs /run
  mount -t tmpfs tmpfs /dev/shm
  for folder in etc var/lib var/log var/cache var/tmp; do mount --bind "$LAB/$1/$folder" "/$folder"; done
  mkdir /run/sshd /run/lock
  install -d -o postgres -g postgres /run/postgresql
  cat /proc/sys/kernel/random/uuid >/run/boot_id
  mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
  if ((LIBVIRT)); then share_owner_counts; fi
  ip link set lo up
  ip link add br0 address "${MAC[$1]}" up type bridge
  ip link set eth0 master br0 up
  ip addr add "${ADDRESS[$1]}/24" dev br0
  if ((LIBVIRT)); then libvirtd & fi
  /usr/sbin/sshd -D -e &
  touch /run/booted
  exec tini -- sleep infinity
}

# Only on a network file system does a migration's source know to leave a disk's owner alone. Here it does so because
# libvirt counts a file's users in its extended attributes, and trusts a count that bears its own time of boot.
share_owner_counts() {
  echo '[2] [00000] [~~  ] [reboot] [~] [lab] [0.0.0.0] [2020-01-01T00:00:00,000000+00:00]' |
    utmpdump --reverse >/run/utmp 2>/dev/null
  # On the host's own files, the counts end with the power, as a new time of boot would end them.
  local key
  for key in dac ref_dac timestamp_dac; do
    find /var/{lib,log,cache,tmp} -exec setfattr -h -x "trusted.libvirt.security.$key" {} + 2>/dev/null || true
  done
}

powered() { [[ -e $LAB/$1/pid ]]; }

power_on() (
  flock 9
  powered "$1" && return
  ip netns add "$1"
  ip link add "$1" master "$(<"$LAB/$1/uplink")" up type veth peer name eth0 address "${MAC[$1]}" netns "$1"
  env -i PATH="$PATH" setsid ip netns exec "$1" unshare --uts --ipc --pid --kill-child --mount-proc \
    bash "$SELF" boot "$1" </dev/null &>>"$LAB/$1.log" 9>&- &
  await pgrep -P $!
  pgrep -P $! >"$LAB/$1/pid"
) 9>"$LAB/$1/power.lock"

power_off() (
  flock 9
  powered "$1" || return 0
  init=$(<"$LAB/$1/pid")
  ip link del "$1" # first, so that no FIN or RST tells the peers
  kill -KILL "$init"
  await test ! -e "/proc/$init" # a pid 1 is gone only once its whole namespace is
  ip netns del "$1"
  rm "$LAB/$1/pid"
) 9>"$LAB/$1/power.lock"

# ipmi_sim calls this.
chassis() {
  case "${*:2}" in
    "get power") powered "$1" && echo power:1 || echo power:0 ;;
    "set power 0") echo off >>"$LAB/$1/switched" && power_off "$1" ;;
    "set power 1") power_on "$1" ;;
    *) return 1 ;;
  esac
}

# Runs a command on a host as at its console, whatever the state of the network.
enter() {
  powered "$1" || { echo "$1 is switched off" >&2; return 255; }
  exec nsenter --target "$(<"$LAB/$1/pid")" --net --mount --pid --uts --ipc \
    env -i PATH="$PATH" HOME="$LAB/$1/home" LC_ALL=C.UTF-8 "${@:2}"
}

await_host() {
  local host=$1 init
  init=$(<"$LAB/$host/pid")
  await test -e "/proc/$init/root/run/booted"
  await grep -q ':0016 00000000:0000 0A' "/proc/$init/net/tcp" # sshd listens
  if ((LIBVIRT)); then await bash "$SELF" enter "$host" virsh list; fi
}

# Puts a wire that delays each direction by MS between the host and the others. Not every kernel has netem.
delay() {
  local host=$1 ms=$2 hub=/run/$1.hub
  ip link add "$host-side" up type bridge
  ip tuntap add "$host-a" mode tap
  ip tuntap add "$host-b" mode tap
  ip link set "$host-a" master "$host-side" up
  ip link set "$host-b" master br0 up
  vde_switch --daemon --hub --tap "$host-a" --sock "$hub" </dev/null &>>"$LAB/$host-wire.log"
  setsid -f sh -c "sleep infinity | wirefilter -v $hub:tap://$host-b -d $ms" </dev/null &>>"$LAB/$host-wire.log"
  echo "$host-side" >"$LAB/$host/uplink"
  ip link set "$host" master "$host-side"
  await ping -c 1 -W 1 "$host"
}

"$@"
