"""A real Linux guest: a bootable disk with Debian's kernel, and linux-init.sh for a user space."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .lab import TOOLS
from .waiting import wait_until

# In the order in which they load.
_MODULES = (
    *("virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci", "virtio_blk"),
    *("failover", "net_failover", "virtio_net", "virtio_balloon", "cdrom", "isofs", "button", "evdev"),
)
_BOOT = "default linux\nlabel linux\nkernel vmlinuz\nappend initrd=initrd console=ttyS0 quiet cryptomgr.notests\n"


def write_linux_image(path, release="1"):
    """A raw disk of 33 MiB. The guest tells its `release`, so that a rebuild shows."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        _write_user_space(root, release)
        shutil.copy(next(TOOLS.glob("kernel/boot/vmlinuz-*")), Path(scratch, "vmlinuz"))
        Path(scratch, "syslinux.cfg").write_text(_BOOT)
        script = """(cd root && find . | cpio --quiet -o -H newc) >initrd
            mformat -C -i "$0" -T 65536 -h 16 -s 32 ::
            mcopy -i "$0" vmlinuz initrd syslinux.cfg ::
            syslinux --install "$0"
        """
        subprocess.run(["bash", "-ec", script, path], cwd=scratch, check=True)
    os.truncate(path, 33 * 2**20)
    return str(path)


def _write_user_space(root, release):
    for folder in ("bin", "modules"):
        (root / folder).mkdir(parents=True)
    shutil.copy("/bin/busybox", root / "bin")
    (root / "init").write_text("#!/bin/busybox sh\n" + Path(__file__).with_name("linux-init.sh").read_text())
    (root / "init").chmod(0o755)
    (root / "release").write_text(release)
    modules = {module.stem: module for module in (TOOLS / "kernel").rglob("*.ko")}
    for number, name in enumerate(_MODULES):
        shutil.copy(modules[name], root / "modules" / f"{number:02}-{name}.ko")


class LinuxGuest:
    """Whatever answers at an address of the lab. It needs 192 MiB."""

    def __init__(self, lab, address):
        self._lab, self._url = lab, f"http://{address}/cgi-bin/ask"

    def ask(self, timeout=240):
        """Waits for its name, release, boot, vcpus, memory_mb, disk_gb, further_gb, nics, and the word on its disk."""
        return self.write("", timeout)

    def write(self, word, timeout=240):
        command = ["curl", "--silent", "--fail", "--noproxy", "*", "--connect-timeout", "1", "--max-time", "30"]
        answer = wait_until(
            lambda: self._lab.controller([*command, f"{self._url}?{word}"], check=False).stdout,
            f"an answer from {self._url}",
            timeout=timeout,
            interval=0.3,
        )
        facts = dict(line.split("=", 1) for line in answer.splitlines())
        return {key: int(value) if key in ("vcpus", "memory_mb", "disk_gb") else value for key, value in facts.items()}
