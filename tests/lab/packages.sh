#!/usr/bin/env bash
# packages.sh FILE: installs what is missing of the Debian packages in FILE, and starts and enables no service.
set -euo pipefail
LIST=${1:?usage: packages.sh FILE}
POLICY=/usr/sbin/policy-rc.d
export DEBIAN_FRONTEND=noninteractive

apt() { apt-get -qq -o DPkg::Lock::Timeout=600 "$@"; }
installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# A package enables its services for the next boot, even where it may not start them now.
enabled_units() { find /etc/systemd/system \( -path '*.wants/*' -o -path '*.requires/*' \) -type l 2>/dev/null | sort || true; }

wanted=$(sed 's/#.*//' "$LIST")
missing=()
for package in $wanted; do
  installed "$package" || missing+=("$package")
done
((${#missing[@]})) || exit 0
((EUID == 0)) || { echo "Run this as root, to install ${missing[*]}" >&2; exit 1; }

# One at a time, or the first to finish would lift the policy under the other.
exec 9>/run/quorate-packages.lock
flock 9
echo "Installing ${missing[*]}"
if [[ ! -e $POLICY ]]; then
  trap 'rm -f "$POLICY"' EXIT
  printf '#!/bin/sh\nexit 101\n' >"$POLICY" && chmod +x "$POLICY"
fi
before=$(enabled_units)
apt update
apt install -y --no-install-recommends "${missing[@]}" >/dev/null 9>&-
comm -13 <(echo "$before") <(enabled_units) | xargs -r rm
