"""The packages that a host needs, by its family of distributions."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..errors import Refusal
from ..services import shell


class Family(NamedTuple):
    ids: tuple[str, ...]  # as in ID and ID_LIKE of os-release
    manager: str
    listing: tuple[str, ...]  # prints "installed NAME" for each package that is
    guests_settings: str  # of the service libvirt-guests
    packages: Mapping[str, str]  # for every host, for a kind of machine, and for a type of pool


DEBIAN = Family(
    ("debian", "ubuntu"),
    "apt",
    ("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\\n"),
    "/etc/default/libvirt-guests",
    {
        "all": "libvirt-daemon-system libvirt-clients python3-libvirt qemu-utils xorriso dnsmasq-base iproute2"
        " openssh-client",
        "x86_64": "qemu-system-x86 ovmf",
        "aarch64": "qemu-system-arm qemu-efi-aarch64",
        "nfs": "nfs-common",
        "rbd": "libvirt-daemon-driver-storage-rbd qemu-block-extra",
    },
)
# Not the package `libvirt`, which would bring up a network of its own.
RED_HAT = Family(
    ("rhel", "fedora", "centos"),
    "dnf",
    ("rpm", "--query", "--all", "--queryformat=installed %{NAME}\\n"),
    "/etc/sysconfig/libvirt-guests",
    {
        "all": "libvirt-daemon-kvm libvirt-client python3-libvirt qemu-kvm qemu-img xorriso iproute openssh-clients",
        "x86_64": "edk2-ovmf",
        "aarch64": "edk2-aarch64",
        "nfs": "nfs-utils",
        "rbd": "libvirt-daemon-driver-storage-rbd",
    },
)

_BY_HAND = "set it up by hand, as docs/providers.md says, and leave it out of quorate_target"


def family_of(system: str, like: str) -> Family:
    for family in (DEBIAN, RED_HAT):
        if {system, *like.split()} & set(family.ids):
            return family
    raise Refusal(f"it runs {system or 'an unknown system'}, of neither the Debian nor the Red Hat family; {_BY_HAND}")


def needed(family: Family, machine: str, pool_types: Collection[str]) -> list[str]:
    if machine not in family.packages:
        raise Refusal(f"its architecture is {machine}, and not x86_64 or aarch64; {_BY_HAND}")
    return sorted({name for part in ("all", machine, *pool_types) for name in family.packages[part].split()})


def installed(family: Family, seconds: float) -> set[str]:
    lines = shell.run(list(family.listing), seconds).check().splitlines()
    return {line.removeprefix("installed ") for line in lines if line.startswith("installed ")}
