"""All in libvirt's domain schema that ties a guest to its host, bar its disks.

Each such thing is checked on the target (a need), or is a reason why the guest stays or moves only cold. What is not
named here or in `portable` is the same on any host, and is carried along as it is.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from .definition import Definition, attribute

_QEMU = "{http://libvirt.org/schemas/domain/qemu/1.0}"

# Another host's device at the same address is another device, so not even a restart takes these elsewhere.
_HARDWARE = {
    "devices/interface[@type='hostdev']": "a network card of its host is passed through to it",
    "devices/interface[@type='vdpa']": "it uses a vDPA device of its host",
    "devices/disk[@type='nvme']": "an NVMe disk of its host is passed through to it",
    "devices/disk[@type='vhostvdpa']": "it uses a vDPA device of its host",
    "devices/tpm/backend[@type='passthrough']": "it uses its host's own TPM",
    "devices/tpm/backend[@type='external']": "another program on its host keeps its TPM's state",
    "devices/memory[@model='nvdimm']": "it uses its host's persistent memory",
    "devices/memory[@model='virtio-pmem']": "it uses a file of its host as persistent memory",
    "devices/input[@type='passthrough']": "an input device of its host is passed through to it",
    "devices/input[@type='evdev']": "an input device of its host is passed through to it",
    "devices/smartcard[@mode='host']": "it uses its host's smartcard reader",
}
_NOT_LIVE = {
    "devices/filesystem": "it mounts a folder of its host",
    "devices/shmem": "it shares memory with its host",
    "devices/disk/transient": "it has a transient disk",
    "devices/video/model/acceleration[@accel3d='yes']": "its display uses 3D acceleration",
    "devices/memory[@model='sgx-epc']": "it has SGX enclaves",
    "features/hyperv[@mode='passthrough']": "it has all Hyper-V features of its host",
    "cpu[@migratable='off']": "its CPU is set as not migratable",
    "launchSecurity": "its memory is encrypted",
}
# The kind of need, the element, and the attribute that holds the name; none where the element's text does.
_NAMED = (
    *(("path", path, None) for path in ("devices/emulator", "os/loader", "os/kernel", "os/initrd", "os/dtb")),
    ("path", "os/shim", None),
    ("path", "os/acpi/table", None),
    ("path", "os/nvram", "template"),
    ("path", "sysinfo/entry", "file"),
    ("path", "blkiotune/device/path", None),
    ("path", "devices/*/rom", "file"),
    ("path", "devices/disk//config", "file"),
    ("path", "devices/disk//host", "socket"),
    ("path", "devices/disk//reservations[@managed='no']/source", "path"),
    ("path", "devices/disk[@type='vhostuser']/source", "path"),
    *(("path", "devices/filesystem/source", key) for key in ("dir", "file", "socket")),
    ("path", "devices/filesystem/binary", "path"),
    ("path", "devices/interface/script", "path"),
    ("path", "devices/interface/downscript", "path"),
    *(("path", "devices/interface/backend", key) for key in ("tap", "vhost")),
    ("path", "devices/graphics/gl", "rendernode"),
    ("path", "devices/video/model/acceleration", "rendernode"),
    ("path", "devices/audio[@type='oss']/*", "dev"),
    ("path", "devices/rng/backend[@model='random']", None),
    ("path", "devices/lease/target", "path"),
    ("path", "devices/shmem/server", "path"),
    ("path", "devices/smartcard/database", None),
    ("interface", "devices/interface[@type='ethernet']/target[@managed='no']", "dev"),
    ("interface", "devices/interface/portForward", "dev"),
    ("network", "devices/graphics/listen[@type='network']", "network"),
    ("filter", "devices/interface/filterref", "filter"),
    *(("secret", ".//secret", key) for key in ("uuid", "usage")),
    ("secret", "devices/tpm/backend/encryption", "secret"),
)
# QEMU makes these files, in a folder that must be there.
_WRITTEN = (
    ("devices//log", "file"),
    ("devices/audio[@type='file']", "path"),
    ("devices/interface/backend", "logFile"),
    ("devices/graphics/listen", "socket"),
    ("devices/tpm/backend[@type='emulator']/source", "path"),
)
_IF_PRESENT = {
    "devices/tpm/backend[@type='emulator']": "program:swtpm",
    "devices/interface/backend[@type='passt']": "program:passt",
    "cputune/cachetune": "path:/sys/fs/resctrl/info",
    "cputune/memorytune": "path:/sys/fs/resctrl/info",
    "launchSecurity[@type='sev']": "path:/dev/sev",
    "launchSecurity[@type='sev-snp']": "path:/dev/sev",
}
_CHARACTER_DEVICES = ("serial", "console", "parallel", "channel", "redirdev", "smartcard", "rng/backend")
_PINNED_CPUS = ("vcpu", "cputune/vcpupin", "cputune/emulatorpin", "cputune/iothreadpin")


def host_hardware(definition: Definition) -> str | None:
    """Why it can run on no other host."""
    # libvirt starts a guest without an optional USB device that is not there.
    devices = [one for one in definition.devices("hostdev") if attribute(one, "source", "startupPolicy") != "optional"]
    if devices or any("vfio-" in word for word in _qemu_arguments(definition)):
        return "a device of its host is passed through to it"
    return _first_reason(definition, _HARDWARE)


def why_not_live(definition: Definition) -> str | None:
    root = definition.root
    has_invtsc = root.find("cpu/feature[@name='invtsc'][@policy='require']") is not None
    if has_invtsc and not attribute(root, "clock/timer[@name='tsc']", "frequency"):
        return "its CPU has invtsc and no fixed TSC frequency"
    return _first_reason(definition, _NOT_LIVE)


def _first_reason(definition: Definition, reasons: dict[str, str]) -> str | None:
    return next((reason for path, reason in reasons.items() if definition.root.find(path) is not None), None)


def needs(definition: Definition, host_arch: str) -> set[str]:
    root = definition.root
    found = {f"hypervisor:{root.get('type')}", *_of_nics(definition), *_of_memory_and_cpus(root)}
    if attribute(root, "os/type", "arch") == host_arch:
        found.add(f"machine:{attribute(root, 'os/type', 'machine')}")
    if definition.nvram:
        found.add("firmware:uefi")
    found.update(need for path, need in _IF_PRESENT.items() if root.find(path) is not None)
    for kind, path, key in _NAMED:
        names = (element.get(key) if key else (element.text or "").strip() for element in root.iterfind(path))
        found.update(f"{kind}:{name}" for name in names if name)
    for label in root.iterfind("seclabel[@model]"):
        # A running guest also shows the labels that its host chose for it.
        if label.get("type") == "static" or (label.get("type") == "dynamic" and label.find("label") is None):
            found.add(f"security:{label.get('model')}")
    return found | {f"path:{path}" for path in _paths(definition) if not _is_libvirts_own(path)}


def _is_libvirts_own(path: str) -> bool:
    """It makes these folders for each guest."""
    return "/libvirt/qemu/" in f"{path}/"


def _of_nics(definition: Definition) -> Iterator[str]:
    for nic in definition.devices("interface"):
        network, bridge, device = (attribute(nic, "source", key) for key in ("network", "bridge", "dev"))
        if network:  # a running guest shows that network's bridge too
            yield f"network:{network}"
            if group := attribute(nic, "source", "portgroup"):
                yield f"portgroup:{group} in network {network}"
        elif bridge:
            yield f"{'ovs_bridge' if attribute(nic, 'virtualport', 'type') == 'openvswitch' else 'bridge'}:{bridge}"
        elif device and nic.get("type") != "vdpa":
            yield f"interface:{device}"


def _of_memory_and_cpus(root: Element) -> Iterator[str]:
    yield from (f"hugepages:{size}" for size in huge_page_sizes(root))
    if cpus := _numbers(element.get("cpuset", "") for path in _PINNED_CPUS for element in root.iterfind(path)):
        yield f"cpu:{max(cpus)}"
    nodes = [element.get("nodeset", "") for element in root.iterfind("numatune/*")]
    nodes += [element.text or "" for element in root.iterfind("devices/memory/source/nodemask")]
    if numbers := _numbers(iter(nodes)):
        yield f"numa_node:{max(numbers)}"


def huge_page_sizes(root: Element) -> set[str]:
    """As `2048 KiB`, or `default`. libvirt always prints KiB."""
    sizes = [page.get("size") for page in root.iterfind("memoryBacking/hugepages/page")]
    default = not sizes and root.find("memoryBacking/hugepages") is not None
    sizes += [size.text for size in root.iterfind("devices/memory/source/pagesize")]
    return {f"{size} KiB" for size in sizes if int(size or 0) > 64} | ({"default"} if default else set())


def _numbers(sets: Iterator[str]) -> list[int]:
    """The ends of the ranges in sets such as `0-3,8`. libvirt prints no exclusions."""
    return [int(number) for text in sets for number in re.findall(r"\d+", text)]


def _paths(definition: Definition) -> Iterator[str]:
    for path, key in _WRITTEN:
        yield from (os.path.dirname(one.attrib[key]) for one in definition.root.iterfind(path) if one.get(key))
    devices = [one for tag in (*_CHARACTER_DEVICES, "interface[@type='vhostuser']") for one in definition.devices(tag)]
    for device in devices:
        for source in device.iterfind("source[@path]"):
            kind, path = device.get("type"), source.attrib["path"]
            makes_it = kind == "file" or source.get("mode") in ("bind", "server")
            if makes_it or attribute(source, "reconnect", "enabled") == "yes":
                yield os.path.dirname(path)
            elif kind == "pipe" and not os.path.exists(path):  # QEMU then uses a pair
                yield f"{path}.in"
            elif kind != "pty":
                yield path
    for word in _qemu_arguments(definition):
        yield from re.findall(r"\b(?:file|filename|romfile)=(/[^,]+)", word)


def _qemu_arguments(definition: Definition) -> list[str]:
    return [argument.get("value", "") for argument in definition.root.iterfind(f"{_QEMU}commandline/{_QEMU}arg")]
