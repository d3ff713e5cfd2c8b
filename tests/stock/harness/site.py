"""The lab's addresses, and the files in its folder."""

import os
import shlex
import shutil
from pathlib import Path

from support.checkout import ROOT

IMAGE = (ROOT / ".cache" / "stock" / "image").resolve()  # what install.sh builds
BARE = IMAGE.with_name("bare")
NETWORK = "192.0.2.0/24"
CONTROLLER = "192.0.2.1"
ADDRESSES = {"nas": "192.0.2.10", "h1": "192.0.2.11", "h2": "192.0.2.12"}  # as in recipe/host.sh

_SSH = """Host *
  IdentityFile {image}/key
  IdentityFile {bare}/key
  IdentitiesOnly yes
  UserKnownHostsFile {image}/known_hosts {bare}/known_hosts
  BatchMode yes
  ConnectTimeout 30
  ServerAliveInterval 10
  ServerAliveCountMax 12
  ControlMaster auto
  ControlPersist yes
  ControlPath {folder}/sockets/%r@%n
"""


def write(folder):
    for name in ("machines.sh", "fence.xml"):
        shutil.copy(Path(__file__).with_name(name), folder)
    cores = sorted(os.sched_getaffinity(0))
    settings = [f"IMAGE={shlex.quote(str(IMAGE))}", f"BARE={shlex.quote(str(BARE))}", f"CONTROLLER={CONTROLLER}"]
    for number, (machine, address) in enumerate(ADDRESSES.items()):
        settings += [f"ADDRESS[{machine}]={address}", f"CORE[{machine}]={cores[number % len(cores)]}"]
    (folder / "settings").write_text("\n".join(settings) + "\n")
    names = "".join(f"Host {machine}\n  HostName {address}\n" for machine, address in ADDRESSES.items())
    (folder / "ssh_config").write_text(names + _SSH.format(image=IMAGE, bare=BARE, folder=folder))
    _write_script(folder / "fence_stock", f"exec {folder}/machines.sh fence")
    _write_script(folder / "note_reboot", "touch /dev/shm/reboot")


def write_entrances(folder, init):
    """`enter COMMAND...` runs on the controller, whose first process is `init`; `on MACHINE LINE`, on a machine."""
    _write_script(folder / "enter", f'exec nsenter --target {init} --net --mount --pid --uts --ipc "$@"')
    _write_script(folder / "on", f'exec {folder}/enter ssh -F {folder}/ssh_config -l root "$@"')


def _write_script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
