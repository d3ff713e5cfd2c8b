#!/usr/bin/env bash
# Installs what the lab lacks on Debian 12, and starts no service. Needs root.
set -euo pipefail
HERE=$(dirname "$(readlink -f "$0")")
TOOLS=$HERE/../../.cache/lab

update_once() { [[ -v updated ]] || apt-get -qq update; updated=1; }

# For guests only. It is unpacked, as installing it would change how this machine boots.
unpack_kernel() {
  [[ -d $TOOLS/kernel ]] && return
  local package scratch=$TOOLS/kernel.partial
  update_once
  package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')
  echo "Unpacking $package"
  rm -rf "$scratch" && mkdir -p "$scratch"
  (cd "$scratch" && apt-get -qq -o APT::Sandbox::User=root download "$package" && dpkg-deb -x ./*.deb . && rm ./*.deb)
  mv "$scratch" "$TOOLS/kernel"
}

# It is built anew when its recipe changes.
build_cloud_image() {
  local recipe
  recipe=$(cat "$HERE"/harness/cloud-{image,boot}.sh | sha256sum)
  if [[ -e $TOOLS/cloud-init.img ]] && grep -qsxF "$recipe" "$TOOLS/cloud-init.recipe"; then return; fi
  echo "Building a guest image with cloud-init"
  update_once
  "$HERE/harness/cloud-image.sh" "$TOOLS/kernel" "$TOOLS/cloud-init.img"
  echo "$recipe" >"$TOOLS/cloud-init.recipe"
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

# In an environment of its own, as it brings another ansible-runner. Its ansible-playbook is the one on PATH.
install_rulebook() {
  [[ -x $TOOLS/rulebook/bin/ansible-rulebook ]] && return
  echo "Installing ansible-rulebook"
  python3 -m venv --clear "$TOOLS/rulebook"
  "$TOOLS/rulebook/bin/pip" --quiet --disable-pip-version-check install ansible-rulebook
}

((EUID == 0)) || { echo "The lab needs root: it installs packages and makes namespaces" >&2; exit 1; }
mkdir -p "$TOOLS"
TOOLS=$(readlink -f "$TOOLS")
"$HERE/packages.sh" "$HERE/packages.txt"
unpack_kernel
build_cloud_image
fetch_consul
install_rulebook
