#!/usr/bin/env bash
# Installs what the stock lab lacks on Debian 12, and builds its hosts' images unless the cached ones are current. Needs root.
set -euo pipefail
HERE=$(dirname "$(readlink -f "$0")")
CACHE=$HERE/../../.cache/stock

# build NAME INPUT...: runs recipe/NAME.sh in an empty folder, unless that was last built from the same inputs.
build() {
  local folder=$CACHE/$1 sum
  sum=$(cat "$HERE/recipe/$1.sh" "${@:2}" | sha256sum)
  [[ -e $folder/built && $(<"$folder/built") == "$sum" ]] && return
  echo "Building the stock hosts' $1"
  rm -rf --one-file-system "$folder" && mkdir "$folder"
  "$HERE/recipe/$1.sh" "$folder"
  echo "$sum" >"$folder/built"
}

((EUID == 0)) || { echo "The stock lab needs root: it installs packages and makes namespaces" >&2; exit 1; }
"$HERE/../lab/install.sh" # for its Linux guest
"$HERE/../lab/packages.sh" "$HERE/packages.txt"
mkdir -p "$CACHE"
CACHE=$(readlink -f "$CACHE")
exec 9>"$CACHE/lock" && flock 9
umask 022
build root
build image "$CACHE/root/built" "$HERE/recipe/host.sh"
build bare "$CACHE/root/built" "$HERE/recipe/host.sh"
