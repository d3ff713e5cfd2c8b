"""A Ceph cluster on the controller, with cephx. Its pool `vms` is the libvirt pool `ceph` on every host."""

import uuid
from pathlib import Path
from typing import Any

from .lab import Lab

_SECRET = "<secret><uuid>{uuid}</uuid><usage type='ceph'><name>client.libvirt</name></usage></secret>"

_POOL = """<pool type='rbd'>
  <name>ceph</name>
  <source>
    <name>vms</name>
    <host name='{monitor}'/>
    <auth type='ceph' username='libvirt'><secret uuid='{secret}'/></auth>
  </source>
</pool>"""


class Ceph:
    """It ends with the lab. Hosts have no ceph.conf and no keyring: only libvirt's secret, whose UUID is `secret`."""

    def __init__(self, lab: Lab) -> None:
        self._lab, self._folder = lab, lab.folder / "ceph"
        self.secret = str(uuid.uuid4())
        lab.controller(["bash", Path(__file__).with_name("ceph.sh"), self._folder, lab.controller_address])
        key = self.admin(f"ceph-authtool {self._folder}/keyring --print-key -n client.libvirt").strip()
        for host in lab.hosts:
            self._join(host, key)

    def admin(self, line: str, **options: Any) -> str:
        """Run a shell line on the controller as Ceph's administrator. Returns its output."""
        return self._lab.controller(f"export CEPH_CONF={self._folder}/ceph.conf; {line}", **options).stdout

    def images(self) -> list[str]:
        return sorted(self.admin("rbd ls vms").splitlines())

    def _join(self, host: str, key: str) -> None:
        lab = self._lab
        lab.on(host, "virsh secret-define /dev/stdin", stdin=_SECRET.format(uuid=self.secret))
        lab.on(host, f"virsh secret-set-value {self.secret} --file /dev/stdin", stdin=key)
        pool = _POOL.format(monitor=lab.controller_address, secret=self.secret)
        lab.on(host, "virsh 'pool-define /dev/stdin; pool-autostart ceph'; virsh pool-start ceph", stdin=pool)
