"""The lab's addresses, and the files that its machines start from."""

import os
import shutil
import subprocess
from pathlib import Path

from support.checkout import BYTECODE_CACHE

# A range kept for documentation. It exists only inside each lab.
NETWORK = "192.0.2.0/24"
CONTROLLER = "192.0.2.1"
BMC = "192.0.2.2"
BMC_PASSWORD = "lab-bmc-secret"
MAX_HOSTS = 39


def address(host):
    return f"192.0.2.{10 + _number(host)}"


def mac(host):
    return f"02:00:00:00:01:{_number(host):02x}"


def bmc_port(host):
    return 6230 + _number(host)


def _number(host):
    return int(host.removeprefix("h"))


def write(folder, hosts, libvirt):
    shutil.copy(Path(__file__).with_name("machines.sh"), folder)
    _write_lines(
        folder / "settings",
        f"HOSTS=({' '.join(hosts)}) LIBVIRT={int(libvirt)} CONTROLLER={CONTROLLER} BMC={BMC}",
        f"declare -A ADDRESS=({' '.join(f'[{host}]={address(host)}' for host in hosts)})",
        f"declare -A MAC=({' '.join(f'[{host}]={mac(host)}' for host in hosts)})",
    )
    names = (f"{address(host)} {host}" for host in hosts)
    _write_lines(folder / "etc/hosts", "127.0.0.1 localhost", f"{CONTROLLER} controller", *names)
    _write_lines(folder / "etc/nsswitch.conf", "passwd: files", "group: files", "shadow: files", "hosts: files")
    _write_ssh(folder)
    if os.environ.get("PYTHONPATH") == str(BYTECODE_CACHE):
        (folder / "etc/python3.11").mkdir()
        (folder / "etc/python3.11/sitecustomize.py").symlink_to(BYTECODE_CACHE / "sitecustomize.py")
    for host in hosts:
        _write_bmc(folder, host)


def _write_ssh(folder):
    for key in ("key", "host_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", folder / key], check=True)
    _write_lines(folder / "known_hosts", "* " + (folder / "host_key.pub").read_text())
    _write_lines(
        folder / "etc/ssh/sshd_config",
        f"HostKey {folder}/host_key",
        f"AuthorizedKeysFile {folder}/key.pub",
        "AddressFamily inet",
        "StrictModes no",
        "UsePAM no",
        "PasswordAuthentication no",
        "PidFile none",
        "MaxStartups 100",
        "Subsystem sftp internal-sftp",
    )
    _write_lines(
        folder / "etc/ssh/ssh_config",
        "User root",
        f"IdentityFile {folder}/key",
        "IdentitiesOnly yes",
        f"UserKnownHostsFile {folder}/known_hosts",
        "BatchMode yes",
        "KexAlgorithms curve25519-sha256",
        "ConnectTimeout 10",
        "ServerAliveInterval 3",
        "ServerAliveCountMax 3",
    )


def _write_bmc(folder, host):
    _write_lines(
        folder / host / "bmc/lan.conf",
        f'name "{host}"',
        "set_working_mc 0x20",
        "startlan 1",
        f"addr {BMC} {bmc_port(host)}",
        "priv_limit admin",
        "allowed_auths_admin md5",
        f"guid {_number(host):032x}",
        "endlan",
        f'chassis_control "bash {folder}/machines.sh chassis {host}"',
        f'user 2 true "admin" "{BMC_PASSWORD}" admin 10 md5',
    )
    _write_lines(
        folder / host / "bmc/emu",
        "mc_setbmc 0x20",
        "mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02",
        "mc_enable 0x20",
    )


def _write_lines(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
