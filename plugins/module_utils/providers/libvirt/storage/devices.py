"""Names for shared block devices that mean the same disk on every host."""

from __future__ import annotations

import os
import re
from contextlib import suppress

BY_ID = "/dev/disk/by-id"

# The links that udev makes from a WWID. A multipath device comes first, as its single paths carry its WWID too.
_WWID_LINKS = ("dm-uuid-mpath-", "dm-uuid-part", "dm-uuid-CRYPT-LUKS", "wwn-", "nvme-eui.", "nvme-uuid.", "scsi-")
# A host hands these out in the order in which it finds its disks. DRBD's numbers are the same on all its hosts.
_HOSTS_OWN_NAME = re.compile(r"/dev/((?!drbd)[^/]+|mapper/[^/]+|disk/by-path/(?!ip-|fc-)[^/]+)")


def is_hosts_own_name(path: str) -> bool:
    return bool(_HOSTS_OWN_NAME.fullmatch(path))


def portable_name(path: str) -> str | None:
    """The path itself if it is the same on all hosts, else the device's link by WWID. None if it has none."""
    if not is_hosts_own_name(path):
        return path
    links: list[str] = []
    with suppress(FileNotFoundError):
        device = os.path.realpath(path)
        links = sorted(link.name for link in os.scandir(BY_ID) if os.path.realpath(link) == device)
    # scsi-0 and scsi-S are made of a vendor's name and a serial number, which need not be unique.
    links = [name for name in links if not name.startswith(("scsi-0", "scsi-S"))]
    return next((f"{BY_ID}/{name}" for prefix in _WWID_LINKS for name in links if name.startswith(prefix)), None)
