"""Guests that count on their serial console. A rising count is life."""

import re

from lab.harness import wait_until
from lab.harness.guests import GuestView

_DOMAIN = """<domain type='qemu'>
  <name>{name}</name>
  <memory unit='MiB'>32</memory>
  <os><type arch='x86_64' machine='pc'>hvm</type></os>
  <devices>
    <disk type='block' device='disk'>
      <driver name='qemu' type='raw' cache='none'/>
      <source dev='{device}'/>
      <target dev='vda' bus='virtio'/>
    </disk>
    <console type='pty'/>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
  </devices>
</domain>"""


class Guest(GuestView):
    def create(self, host, device):
        """Define and start it by hand, on a block device that holds the counter."""
        definition = _DOMAIN.format(name=self.name, device=device)
        self._lab.on(host, f"virsh define /dev/stdin; virsh start {self.name}", stdin=definition)
        self.wait_counting(host)
        return self

    def wait_counting(self, host):
        """Returns its count, once that is seen to rise."""

        def rising_count():
            # The first lines may be left from the last reading.
            command = f"console=$(virsh ttyconsole {self.name}); timeout 10 head -n 20 $console || true"
            counts = re.findall(r"^[0-9A-F]{4}$", self._lab.on(host, command).stdout, re.MULTILINE)
            return len(counts) > 10 and counts[-1] > counts[-2] and int(counts[-1], 16)

        return wait_until(rising_count, f"{self.name} to count on {host}", timeout=300)

    def qemu(self, host, field):
        """What `ps -o FIELD` says of its QEMU."""
        return self._lab.on(host, f"ps -ww -o {field}= -p $(</run/libvirt/qemu/{self.name}.pid)").stdout.strip()

    def disk(self, host):
        """The path of its first disk."""
        return self._lab.on(host, ["virsh", "-q", "domblklist", self.name]).stdout.split()[1]
