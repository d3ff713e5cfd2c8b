#!/usr/bin/env bash
# Installs what the lab lacks on Debian 12, and starts no service. Needs root.
set -euo pipefail
HERE=$(dirname "$(readlink -f "$0")")
TOOLS=$HERE/../../.cache/lab
POLICY=/usr/sbin/policy-rc.d
export DEBIAN_FRONTEND=noninteractive

apt() { apt-get -qq -o DPkg::Lock::Timeout=600 "$@"; }
update_once() { [[ -v updated ]] || apt update; updated=1; }
installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# A package enables its services for the next boot, even where it may not start them now.
enabled_units() { find /etc/systemd/system -path '*.wants/*' -type l 2>/dev/null | sort || true; }

install_packages() {
  local package missing=() before
  while read -r package; do
    installed "$package" || missing+=("$package")
  done < <(sed 's/#.*//' "$HERE/packages.txt" | grep -oE '\S+')
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  if [[ ! -e $POLICY ]]; then
    trap 'rm -f "$POLICY"' EXIT
    printf '#!/bin/sh\nexit 101\n' >"$POLICY" && chmod +x "$POLICY"
  fi
  before=$(enabled_units)
  update_once
  apt install -y --no-install-recommends "${missing[@]}" >/dev/null
  comm -13 <(echo "$before") <(enabled_units) | xargs -r rm
}

# For guests only. It is unpacked, as installing it would change how this machine boots.
unpack_kernel() {
  [[ -d $TOOLS/kernel ]] && return
  local package scratch=$TOOLS/kernel.partial
  update_once
  package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')
  echo "Unpacking $package"
  rm -rf "$scratch" && mkdir -p "$scratch"
  (cd "$scratch" && apt -o APT::Sandbox::User=root download "$package" && dpkg-deb -x ./*.deb . && rm ./*.deb)
  mv "$scratch" "$TOOLS/kernel"
}

# Debian 12 has no Consul.
fetch_consul() {
  if command -v consul >/dev/null || [[ -x $TOOLS/consul/bin/consul ]]; then return; fi
  if command -v micromamba >/dev/null; then
    echo "Installing consul"
    micromamba create -q -y -p "$TOOLS/consul" -c conda-forge consul >/dev/null
  else
    echo "Put consul or micromamba on PATH; until then, the comparison with Consul fails" >&2
  fi
}

((EUID == 0)) || { echo "The lab needs root: it installs packages and makes namespaces" >&2; exit 1; }
mkdir -p "$TOOLS"
TOOLS=$(readlink -f "$TOOLS")
install_packages
unpack_kernel
fetch_consul
