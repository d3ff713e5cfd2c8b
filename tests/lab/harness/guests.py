"""Guests that count on their serial port. A rising count is life; one that carries on after a move, a live move."""

import re
from pathlib import Path

from .waiting import wait_until

# Prints a rising hexadecimal count on COM1 at each timer tick:
#   xor si,si; sti; L: hlt; inc si; mov bx,si; mov cx,4; mov dx,3f8h; D: rol bx,4; mov al,bl; and al,15
#   cmp al,10; sbb al,69h; das; out dx,al; loop D; mov al,10; out dx,al; jmp L
_BOOT_CODE = bytes.fromhex("31f6fbf44689f3b90400baf803c1c30488d8240f3c0a1c692feee2f1b00aeeebe2")
# The same, but in place of hlt it spins until the BIOS's count of ticks changes:
#   xor si,si; mov ds,si; sti; L: mov ax,[46ch]; S: cmp ax,[46ch]; je S; inc si; ...; jmp L
_BUSY_BOOT_CODE = bytes.fromhex("31f68edefba16c043b066c0474fa") + _BOOT_CODE[4:-1] + b"\xda"

_DOMAIN = """<domain type='qemu'>
  <name>{name}</name>
  <memory unit='MiB'>{memory_mb}</memory>
  <vcpu>{vcpus}</vcpu>
  <os><type arch='x86_64' machine='pc'>hvm</type></os>
  <devices>
    <disk type='file' device='disk'>
      <driver name='qemu' type='{kind}' cache='writethrough'/>
      <source file='{disk}'/>
      <target dev='vda' bus='virtio'/>
      {shareable}
    </disk>
    <serial type='file'><source path='{count_file}'/></serial>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
    {devices}
  </devices>
</domain>"""


def write_counter_image(path, busy=False):
    """A raw disk of 1 MiB that boots and counts."""
    Path(path).write_bytes(
        ((_BUSY_BOOT_CODE if busy else _BOOT_CODE).ljust(510, b"\0") + b"\x55\xaa").ljust(2**20, b"\0")
    )
    return path


class GuestView:
    """Where the guest `name` is, whoever made it, in this lab or the stock one."""

    def __init__(self, lab, name):
        self._lab = lab
        self.name = name

    def running_on(self):
        """The hosts where a copy runs or is paused, cut off or not."""
        return self._listed_on()

    def defined_on(self):
        """The hosts, of those switched on, that hold a definition."""
        return self._listed_on("--all", "--persistent")

    def _listed_on(self, *flags):
        command = ["virsh", "list", "--name", *flags]
        powered = filter(self._lab.powered, self._lab.hosts)
        return [host for host in powered if self.name in self._lab.on(host, command).stdout.splitlines()]


class Guest(GuestView):
    """To count, its serial port must write to `count_file`."""

    def __init__(self, lab, name):
        super().__init__(lab, name)
        self.count_file = f"/var/log/{name}.count"

    def create(self, host, *, shared=True, memory_mb=32, vcpus=1, devices="", start=True, kind="raw", busy=False):
        """Define it by hand. A shared raw disk is shareable, or QEMU's image lock would hide a second copy."""
        self.disk = f"{self._lab.shared if shared else '/var/lib/libvirt/images'}/{self.name}.img"
        write_counter_image(self._lab.path(host, self.disk), busy)
        if kind != "raw":
            raw, self.disk = self.disk, f"{self.disk.removesuffix('img')}{kind}"
            self._lab.on(host, f"qemu-img convert -O {kind} {raw} {self.disk}; rm {raw}")
        definition = _DOMAIN.format(
            kind=kind,
            name=self.name,
            memory_mb=memory_mb,
            vcpus=vcpus,
            disk=self.disk,
            shareable="<shareable/>" if shared and kind == "raw" else "",
            count_file=self.count_file,
            devices=devices,
        )
        self._lab.on(host, ["virsh", "define", "/dev/stdin"], stdin=definition)
        if start:
            self._lab.on(host, ["virsh", "start", self.name])
            self.wait_counting(host)
        return self

    def counts(self, host):
        """What it has printed on this host since it last started or arrived there."""
        path = self._lab.path(host, self.count_file)
        printed = path.read_bytes() if path.exists() else b""
        return [int(count, 16) for count in re.findall(rb"^([0-9A-F]{4})\n", printed, re.MULTILINE)]

    def wait_counting(self, host):
        before = self.counts(host)[-1:]
        wait_until(lambda: self.counts(host)[-1:] not in (before, []), f"{self.name} to count on {host}")

    def start_slow_to_move(self, host):
        """Start a guest with a local disk so that its migration takes two minutes, until `speed_up`."""
        with self._lab.path(host, self.disk).open("ab") as disk:
            disk.write(b"x" * 128 * 2**20)
        self._lab.on(host, ["virsh", "start", self.name])
        self.slow_down(host)
        self.wait_counting(host)
        return self

    def slow_down(self, host):
        self._lab.on(host, ["virsh", "migrate-setspeed", self.name, "1"])

    def speed_up(self, host):
        self._lab.on(host, ["virsh", "migrate-setspeed", self.name, "10000"])
        self._lab.on(host, ["virsh", "blockjob", self.name, "vda", "--bandwidth", "10000"], check=False)  # if under way

    def moved_live(self, source, target):
        self.wait_counting(target)
        return self.counts(target)[0] >= self.counts(source)[-1] > 1

    def snapshots(self, host):
        return self._lab.on(host, ["virsh", "snapshot-list", self.name, "--name", "--topological"]).stdout.split()
