"""Reads an instance's `spec` for libvirt, and says what a host needs to create it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from ... import values
from ...errors import InputError
from ...host.protocol import Keys
from ..arguments import words
from . import seed
from .settings import absolute_path

MAX_DEVICES = 24
_MAC = re.compile(r"[0-9a-f][02468ace](:[0-9a-f]{2}){5}")
_TARGET = re.compile(r"[a-z]+d[a-z]+")
_PASSWORD = re.compile(r"\bpassw(or)?d=")
_FIRMWARE = {"bios": "bios", "uefi": "uefi", "efi": "uefi"}
_SEED_PARTS = ("user_data", "meta_data", "network_config")
# These would overrule the instance's own keys, or start an installation that a printed definition cannot carry.
_RESERVED_OPTIONS = (
    *("-n", "--name", "-u", "--uuid", "-r", "--ram", "--memory", "--vcpus", "--connect"),
    *("-l", "--location", "-c", "--cdrom", "--pxe", "--install", "--unattended", "--cloud-init", "--reinstall"),
)


def check(instance: Mapping[str, Any], path: str, creating: bool = False) -> Keys:
    readers: dict[str, Callable[[Any, str], Any]] = {
        "disks": lambda value, at: _devices(value, at, _disk),
        "nics": lambda value, at: _devices(value, at, _nic),
        "firmware": lambda value, at: _FIRMWARE[values.choice(value, at, _FIRMWARE)],
        "cloud_init": _cloud_init,
        "max_memory_mb": lambda value, at: values.whole(value, at, least=1),
        "max_vcpus": lambda value, at: values.whole(value, at, least=1),
        "virt_install_args": _virt_install_args,
    }
    given = values.keys(instance.get("spec"), f"{path}.spec", readers)
    spec = {key: readers[key](value, f"{path}.spec.{key}") for key, value in given.items()}
    if creating:
        _check_complete(instance, spec, path)
    return spec


def _check_complete(instance: Mapping[str, Any], spec: Mapping[str, Any], path: str) -> None:
    image, total = instance.get("image") or "", instance.get("disk_gb")
    if "://" in image:
        raise InputError(f"{path}.image", "a URL needs its checksum; add image_checksum: sha256:DIGITS")
    if "/" in image and not image.startswith("/"):
        raise InputError(
            f"{path}.image",
            f"{values.shown(image)} is not on the hosts; put it there, and give its path or its name in a pool",
        )
    if not (image or total or spec.get("disks") or spec.get("virt_install_args")):
        raise InputError(path, "there is nothing to boot from; give an image, or disk_gb for an empty disk")
    if total and total <= further_gb(spec):
        raise InputError(
            f"{path}.disk_gb",
            f"{total} counts all disks, and spec.disks take {further_gb(spec)}, leaving no root disk; raise it",
        )
    for number, disk in enumerate(spec.get("disks", ())):
        if reason := why_not_new(disk):
            raise InputError(f"{path}.spec.disks[{number}]", reason)
    for key in ("vcpus", "memory_mb"):
        if spec.get(f"max_{key}", values.MAX_NUMBER) < instance.get(key, 0):
            raise InputError(f"{path}.spec.max_{key}", f"{spec[f'max_{key}']} is less than {key}; raise it")


def why_not_new(disk: Mapping[str, Any]) -> str | None:
    """Why an entry of `disks` can only stand for a disk that a guest has already."""
    if not disk.keys() & {"size_gb", "path"}:
        return f"there is no disk {disk['target']} yet; give it a size or a path"
    if not re.fullmatch("vd[a-z]", disk.get("target", "vda")):
        return f"there is no disk {disk['target']} yet, and a new one is virtio; name it vdb to vdz, or leave that out"
    return None


def further_gb(spec: Mapping[str, Any]) -> int:
    """The size of the disks that are made beside the root disk."""
    return sum(disk.get("size_gb", 0) for disk in spec.get("disks", ()))


def _devices(value: Any, path: str, read: Callable[[Any, str], Keys]) -> list[Keys]:
    listed = [value] if isinstance(value, Mapping) else values.entries(value, path)
    if len(listed) > MAX_DEVICES:
        raise InputError(path, f"{len(listed)} are too many; give at most {MAX_DEVICES}")
    devices = [read(entry, f"{path}[{index}]") for index, entry in enumerate(listed)]
    for key in ("path", "target", "mac"):
        named = [device[key] for device in devices if key in device]
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(path, f"the {key} {twice[0]} is given twice; keep one")
    return devices


def _disk(value: Any, path: str) -> Keys:
    entry = value if isinstance(value, Mapping) else {"size": value}
    disk = values.keys(entry, path, ("size", "size_gb", "disk_gb", "path", "target", "format", "shareable"))
    if sum(key in disk for key in ("size", "size_gb", "disk_gb", "path")) not in (1, 0 if "target" in disk else 1):
        raise InputError(path, "give either a size, such as 20GiB, or the path of a disk that exists")
    clean: Keys = {}
    for key, given in disk.items():
        at = f"{path}.{key}"
        if key == "path":
            clean[key] = absolute_path(given, at)
        elif key == "target":
            clean[key] = values.text(given, at).lower().removeprefix("/dev/")
            if not _TARGET.fullmatch(clean[key]):
                raise InputError(
                    at, f"{values.shown(given)} is no disk's name; write one from virsh domblklist, as vdb"
                )
        elif key == "format":
            clean[key] = values.choice(given, at, ("qcow2", "raw"))
        elif key == "shareable":
            clean[key] = values.flag(given, at)
        else:
            clean["size_gb"] = values.whole(values.size(given, at, values.GIB) if key == "size" else given, at, least=1)
    if clean.get("shareable") and clean.setdefault("format", "raw") != "raw":
        raise InputError(path, "only a raw disk can be shareable; write format: raw")
    return clean


def _nic(value: Any, path: str) -> Keys:
    entry = value if isinstance(value, Mapping) else {"bridge": value}
    given = values.keys(entry, path, ("bridge", "network", "mac", "model"))
    if ("bridge" in given) == ("network" in given):
        raise InputError(path, "give either a bridge or a libvirt network")
    nic = {key: values.name(name, f"{path}.{key}") for key, name in given.items()}
    if "mac" in nic:
        nic["mac"] = nic["mac"].lower().replace("-", ":")
        if not _MAC.fullmatch(nic["mac"]):
            problem = (
                f'{values.shown(given["mac"])} is no unicast MAC; write one in quotes, such as "52:54:00:12:34:56"'
            )
            raise InputError(f"{path}.mac", problem)
    return nic


def _cloud_init(value: Any, path: str) -> Keys | bool:
    """The parts of a seed, or false for none. No error quotes the value, which may hold secrets."""
    if not isinstance(value, Mapping):
        try:
            return {} if values.flag(value, path) else False
        except InputError:
            value = {"user_data": value}
    parts = dict(value) if set(value) & set(_SEED_PARTS) or not value else {"user_data": dict(value)}
    parts = values.keys(parts, path, _SEED_PARTS)
    for key, part in parts.items():
        if not isinstance(part, Mapping) and (key == "meta_data" or not isinstance(part, str)):
            raise InputError(f"{path}.{key}", "it is not a mapping; write key: value pairs")
    return json.loads(json.dumps(parts, default=str))


def _virt_install_args(value: Any, path: str) -> list[str]:
    arguments: list[str] = []
    for word in words(value, path):
        arguments += words(word, path) if re.match(r"--?[\w-]+\s", word) else [word]
    if any(map(_PASSWORD.search, arguments)):
        raise InputError(path, "they hold a password, and the ledger keeps them; set it afterwards, with virt-xml")
    for option in options_in(arguments):
        if option in _RESERVED_OPTIONS:
            raise InputError(path, f"{option} cannot be given here; use the instance's own keys, or a create hook")
    return arguments


def options_in(arguments: list[str]) -> list[str]:
    return [word.partition("=")[0] for word in arguments if word.startswith("-")]


def wants_seed(instance: Mapping[str, Any], spec: Mapping[str, Any]) -> bool:
    return spec.get("cloud_init", {} if instance.get("address") else False) is not False


def new_disks_need(pool: str) -> str:
    return f"ability:make disks in pool {pool}"


def copies_need(pool: str) -> str:
    return f"ability:write images to pool {pool}"


def needs_for_disks(storage: str, copies: bool) -> list[str]:
    return [] if storage == "local" else [new_disks_need(storage), *[copies_need(storage)] * copies]


def needs(instance: Mapping[str, Any]) -> list[str]:
    spec, image = check(instance, "instance", creating=False), instance.get("image")
    found = [f"path:{image}"] if image else []
    if spec.get("virt_install_args"):
        found.append("program:virt-install")
    if wants_seed(instance, spec):
        found.append(seed.NEED)
    if spec.get("firmware") == "uefi":
        found.append("firmware:uefi")
    copies = bool(image or wants_seed(instance, spec))
    if copies or instance.get("disk_gb") or further_gb(spec):
        found += needs_for_disks(instance.get("storage", "local"), copies)
    found += [f"path:{disk['path']}" for disk in spec.get("disks", ()) if "path" in disk]
    found += [f"{kind}:{nic[kind]}" for nic in spec.get("nics", ()) for kind in ("bridge", "network") if kind in nic]
    return sorted(set(found))
