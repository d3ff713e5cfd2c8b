"""Huge pages as counted resources: the host's pools, and what a guest takes of them. Page sizes are in KiB."""

from __future__ import annotations

import os
from collections import Counter
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from ...host.protocol import HugePages
from .definition import Definition

_POOLS = "/sys/kernel/mm/hugepages"
_MOUNTS = "/proc/mounts"
_MEMINFO = "/proc/meminfo"
_LARGEST_PLAIN_PAGE = 64


def resource_name(size: int) -> str:
    """Such as `hugepages_2m`."""
    unit, kib = next((unit, kib) for unit, kib in (("g", 1024**2), ("m", 1024), ("k", 1)) if not size % kib)
    return f"hugepages_{size // kib}{unit}"


class Pools:
    """libvirt uses only the sizes for which a hugetlbfs is mounted."""

    def __init__(self) -> None:
        with open(_MEMINFO, encoding="ascii") as file:
            default = next((int(line.split()[1]) for line in file if line.startswith("Hugepagesize:")), 2048)
        with open(_MOUNTS, encoding="utf-8", errors="replace") as file:
            points = [fields[1] for fields in map(str.split, file) if fields[2] == "hugetlbfs"]
        mounted = [_page_size_of(point) for point in points if os.path.isdir(point)]
        self.mounted = set(mounted)
        self.default = default if default in mounted or not mounted else mounted[0]

    def of_host(self) -> HugePages:
        """A pool that is not mounted serves no guest, but is lost to ordinary memory all the same."""
        folders = os.listdir(_POOLS) if os.path.isdir(_POOLS) else []
        sizes = [int(folder.removeprefix("hugepages-").removesuffix("kB")) for folder in folders]
        pages = {size: _with_growth(size, _count(size, "nr")) for size in self.mounted}
        return _as_keys(pages, sum(size * _count(size, "nr") for size in sizes))

    def offers(self) -> list[str]:
        sizes = [size for size in sorted(self.mounted) if _with_growth(size, _count(size, "nr"))]
        return [f"hugepages:{size} KiB" for size in sizes] + ["hugepages:default"] * (self.default in sizes)

    def of_guest(self, definition: Definition) -> HugePages:
        pages = self._pages(definition)
        return _as_keys(pages, sum(size * count for size, count in pages.items()))

    def check_room(self, host: str, definition: Definition) -> None:
        for size, count in self._pages(definition).items():
            free = _with_growth(size, _count(size, "free") - _count(size, "resv")) if size in self.mounted else 0
            if free < count:
                raise QuorateError(
                    f"{host} has {free * size // 1024} MiB of huge pages free, and {definition.name} needs"
                    f" {count * size // 1024}; reserve more"
                )

    def _pages(self, definition: Definition) -> Counter[int]:
        """QEMU takes them all as it starts, and a balloon gives none back."""
        root, pages = definition.root, Counter[int]()
        for kib, node, own_size in _memory_parts(root):
            size = own_size or self._size_for(root, node)
            if size > _LARGEST_PLAIN_PAGE:
                pages[size] += -(-kib // size)
        return +pages

    def _size_for(self, root: Element, node: int) -> int:
        """That of the entry which names the guest's NUMA node, or else of the one which names none; 0 if plain."""
        backing = root.find("memoryBacking/hugepages")
        if backing is None:
            return 0
        entries = sorted(backing.iterfind("page"), key=lambda page: "nodeset" not in page.attrib)
        sizes = (int(page.attrib["size"]) for page in entries if _is_among(node, page.get("nodeset")))
        return next(sizes, 0) if entries else self.default


def _memory_parts(root: Element) -> list[tuple[int, int, int]]:
    """The KiB, the guest's NUMA node and any page size of its own, of each part. libvirt always prints KiB."""
    devices = root.findall("devices/memory")
    plugged = [
        (_number(device, "target/size"), _number(device, "target/node"), _number(device, "source/pagesize"))
        for device in devices
        if device.get("model") in ("dimm", "virtio-mem")  # the other models lie in a file or a device
    ]
    cells = [(int(cell.get("memory", 0)), int(cell.get("id", 0)), 0) for cell in root.iterfind("cpu/numa/cell")]
    base = _number(root, "memory") - sum(_number(device, "target/size") for device in devices)
    return (cells or [(base, 0, 0)]) + plugged


def _number(element: Element, path: str) -> int:
    return int(element.findtext(path) or 0)


def _is_among(node: int, nodeset: str | None) -> bool:
    """For a set such as `0-3,8`. libvirt prints no exclusions."""
    if nodeset is None:
        return True
    ranges = (part.split("-") for part in nodeset.split(","))
    return any(int(ends[0]) <= node <= int(ends[-1]) for ends in ranges)


def _as_keys(pages: dict[int, int], kib: int) -> HugePages:
    keys: HugePages = {}
    if resources := {resource_name(size): count for size, count in sorted(pages.items()) if count}:
        keys["resources"] = resources
    if kib:
        keys["hugepages_mb"] = -(-kib // 1024)
    return keys


def _page_size_of(mount_point: str) -> int:
    return os.statvfs(mount_point).f_bsize // 1024


def _count(size: int, state: str) -> int:
    with open(f"{_POOLS}/hugepages-{size}kB/{state}_hugepages", encoding="ascii") as file:
        return int(file.read())


def _with_growth(size: int, pages: int) -> int:
    """With those that the kernel may still add on demand."""
    return pages + max(0, _count(size, "nr_overcommit") - _count(size, "surplus"))
