#!/usr/bin/env bash
# The stock lab's machines. A copy lies in the lab's folder, beside `settings`; its arguments name one function.
set -euo pipefail
SELF=$(readlink -f "$0")
LAB=$(dirname "$SELF")
cd "$LAB"
declare -A ADDRESS CORE
# shellcheck disable=SC1091
source settings

# Lasts until standard input ends, as it does when the lab's owner dies. The namespaces take all else with them.
run() {
  unshare --net --pid --mount-proc --uts --ipc --kill-child "$SELF" controller || true
  rm -rf --one-file-system "$LAB"
}

controller() {
  local host
  mkdir disks sockets
  mount -t tmpfs tmpfs disks
  ip link set lo up
  # The hosts' NIC cannot take frames that are yet to be segmented.
  ip link add br0 address 02:00:00:00:00:01 gso_max_segs 1 up type bridge
  ip address add "$CONTROLLER/24" dev br0
  for host in "${!ADDRESS[@]}"; do
    ip tuntap add "$host" mode tap
    ip link set "$host" master br0 gso_max_segs 1 up
  done
  touch ready
  cat >/dev/null
}

# Gives every machine new disks and an empty console, and switches it on. The hosts that are named get no libvirt.
reinstall() {
  local host disk
  for host in "${!ADDRESS[@]}"; do power_off "$host"; done
  rm -f disks/* ./*.log
  truncate -s 4G disks/shared-{1,2}
  for host in "${!ADDRESS[@]}"; do
    [[ " $* " == *" $host "* ]] && disk=$BARE/$host.raw || disk=$IMAGE/host.raw
    cp --sparse=always "$disk" "disks/$host"
    truncate -s 8G "disks/$host-local"
    power_on "$host"
  done
}

# The life of one host, from power on to power off.
machine() {
  local host=$1 mac options
  mac=02:00:00:00:00:${ADDRESS[$host]##*.}
  options=(
    mem=2G uml_dir=/dev/shm "ubd0=disks/$host" root=/dev/ubda rw con=null "con0=null,fd:1"
    "vec0:transport=tap,ifname=$host,mac=$mac" net.ifnames=0 security=apparmor
    "systemd.hostname=$host" "systemd.setenv=ADDRESS=${ADDRESS[$host]}" "systemd.setenv=MAC=$mac"
    systemd.default_timeout_start_sec=900 systemd.log_color=0
    ignore_loglevel sysctl.kernel.printk_ratelimit=0 # every AppArmor denial must reach the console
  )
  if [[ $host == nas ]]; then
    options+=(systemd.mask=libvirtd{.service,.socket,-ro.socket,-admin.socket} systemd.wants=nfs-server.service)
  else
    options+=("ubd1=disks/$host-local" ubd2c=disks/shared-1 ubd3c=disks/shared-2) # c: take no lock on the file
  fi
  # User-Mode Linux crawls unless its processes share one core.
  taskset -c "${CORE[$host]}" unshare --pid --mount --kill-child "$SELF" kernel "${options[@]}" &
  echo $! >"$host.starting" && mv "$host.starting" "$host.pid"
  wait || true
  rm "$host.pid"
}

# To reboot, User-Mode Linux runs its argv[0] with the tap still open, and a kernel started so would have no network.
kernel() {
  mount -t tmpfs tmpfs /dev/shm # its memory
  while (exec -a "$LAB/note_reboot" "$IMAGE/linux.uml" "$@") && [[ -e /dev/shm/reboot ]]; do
    rm /dev/shm/reboot
  done
}

powered() { [[ -e $1.pid ]]; }

power_on() {
  powered "$1" && return
  setsid --fork "$SELF" machine "$1" </dev/null &>>"$1.log"
  until powered "$1"; do sleep .05; done
}

power_off() {
  local user
  while powered "$1"; do
    pkill -KILL --parent "$(<"$1.pid")" || true
    sleep .05
  done
  # Connections are kept far longer than Ansible keeps them, and the next login would wait on a dead one.
  for user in root ops; do ssh -F ssh_config -O exit "$user@$1" 2>/dev/null || true; done
  ip neigh flush to "${ADDRESS[$1]}"
}

# A fence agent: reads name=value lines.
fence() {
  local name value action='' host=''
  while IFS='=' read -r name value || [[ $name ]]; do
    case $name in
      action) action=$value ;;
      plug) host=$value ;;
    esac
  done
  [[ $action == metadata ]] && exec cat fence.xml
  [[ $host && -v ADDRESS[$host] ]] || { echo "Failed: there is no plug '$host'" >&2; exit 1; }
  case $action in
    on | off) "power_$action" "$host" ;;
    status) powered "$host" || exit 2 ;;
    *) echo "Failed: there is no action '$action'" >&2; exit 1 ;;
  esac
}

"$@"
