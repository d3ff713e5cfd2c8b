"""A domain's XML: what it says, and edits to it."""

from __future__ import annotations

import json
import re
import secrets
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from ...host import records
from .formats import GuestMetadata

NAMESPACE = "urn:quorate:cluster"
PREFIX = "quorate"
NVRAM_FOLDER = "/var/lib/libvirt/qemu/nvram"
TPM_FOLDER = "/var/lib/libvirt/swtpm"

_METADATA = f"{{{NAMESPACE}}}note"
_WITHHELD = "withheld"
_TPM = "devices/tpm/backend[@type='emulator']"

ElementTree.register_namespace(PREFIX, NAMESPACE)


def add(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    child = ElementTree.SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})
    child.text = None if text is None else str(text)
    return child


def drop(parent: Element, *tags: str) -> None:
    for tag in tags:
        for child in parent.findall(tag):
            parent.remove(child)


def attribute(element: Element, path: str, name: str) -> str:
    """That of the first match, or an empty text."""
    found = element.find(path)
    return "" if found is None else found.get(name, "")


def text_of(element: Element) -> str:
    return ElementTree.tostring(element, encoding="unicode")


class Definition:
    def __init__(self, text: str | Element) -> None:
        """Given an element, it edits that in place."""
        if not isinstance(text, str):
            self.root = text
            return
        for prefix, uri in re.findall(r"xmlns:([\w.-]+)=['\"]([^'\"]+)", text):
            with suppress(ValueError):  # ElementTree keeps ns0, ns1 and so on for itself
                ElementTree.register_namespace(prefix, uri)
        try:
            self.root = ElementTree.fromstring(text)
        except ElementTree.ParseError as error:
            raise QuorateError(f"a guest's definition is not XML: {error}") from None

    def __str__(self) -> str:
        return text_of(self.root)

    def part(self, tag: str) -> Element:
        found = self.root.find(tag)
        return add(self.root, tag) if found is None else found

    def devices(self, path: str) -> list[Element]:
        return self.root.findall(f"devices/{path}")

    @property
    def name(self) -> str:
        return self.root.findtext("name", "")

    @property
    def uuid(self) -> str:
        return self.root.findtext("uuid", "")

    @property
    def max_vcpus(self) -> int:
        return int(self.root.findtext("vcpu", "1"))

    @property
    def vcpus(self) -> int:
        return int(attribute(self.root, "vcpu", "current") or self.max_vcpus)

    @property
    def max_memory_mb(self) -> int:
        return -(-int(self.root.findtext("memory", "0")) // 1024)  # libvirt always prints KiB

    @property
    def has_balloon(self) -> bool:
        return attribute(self.root, "devices/memballoon", "model") not in ("", "none")

    @property
    def nvram(self) -> str | None:
        """The file of its UEFI variables. Older libvirt names it only while the guest runs."""
        named = (self.root.findtext("os/nvram") or "").strip() or attribute(self.root, "os/nvram/source", "file")
        chosen_at_start = attribute(self.root, "os", "firmware") == "efi"
        return named or (f"{NVRAM_FOLDER}/{self.name}_VARS.fd" if chosen_at_start else None)

    @property
    def tpm_state(self) -> str | None:
        """The file or folder of its emulated TPM."""
        return attribute(self.root, f"{_TPM}/source", "path") or self.tpm_folder

    @property
    def tpm_folder(self) -> str | None:
        """The folder that libvirt makes for a TPM with no path of its own."""
        needed = self.root.find(_TPM) is not None and self.root.find(f"{_TPM}/source") is None
        return f"{TPM_FOLDER}/{self.uuid}" if needed else None

    @property
    def metadata(self) -> GuestMetadata:
        text = self.root.findtext(f"metadata/{_METADATA}")
        found: GuestMetadata = records.unwrap(text, f"the quorate metadata of guest {self.name}") if text else {}
        return found if found.get("uuid") == self.uuid else {}  # a clone inherits the metadata, but not the disks

    def metadata_text(self, changes: GuestMetadata) -> str:
        merged = {**self.metadata, **changes, "uuid": self.uuid}
        kept = {key: value for key, value in merged.items() if value is not None}
        return json.dumps(records.wrap(kept), sort_keys=True)

    def update_metadata(self, changes: GuestMetadata) -> None:
        text, metadata = self.metadata_text(changes), self.part("metadata")
        drop(metadata, _METADATA)
        add(metadata, _METADATA, text)

    def set_sizes(self, vcpus: int, max_vcpus: int, memory_mb: int, max_memory_mb: int) -> None:
        if self.root.find("cpu/numa") is not None and (max_vcpus, max_memory_mb) != (
            self.max_vcpus,
            self.max_memory_mb,
        ):
            raise QuorateError(f"{self.name} has NUMA cells, which fix its size; change them with virsh edit")
        if (vcpus, max_vcpus) != (self.vcpus, self.max_vcpus):
            drop(self.root, "vcpus")
        if max_vcpus != self.max_vcpus:
            for cpu in self.root.findall("cpu"):
                drop(cpu, "topology")
        self.part("vcpu").text = str(max_vcpus)
        self.part("vcpu").set("current", str(vcpus))
        for tag, size in (("memory", max_memory_mb), ("currentMemory", memory_mb)):
            self.part(tag).text = str(size * 1024)
            self.part(tag).set("unit", "KiB")

    def kept(self) -> Definition:
        """A copy for the ledger. It lacks the mark, which changes with each job."""
        copy = Definition(str(self))
        for metadata in copy.root.findall("metadata"):
            drop(metadata, _METADATA)
        if self.metadata.keys() - {"mark", "uuid"}:
            add(copy.part("metadata"), _METADATA, self.metadata_text({"mark": None}))
        elif not len(copy.part("metadata")):
            drop(copy.root, "metadata")
        ElementTree.indent(copy.root)
        return copy

    @property
    def locked_screens(self) -> list[int]:
        return [index for index, screen in enumerate(self.devices("graphics")) if "passwd" in screen.attrib]

    def withhold_passwords(self, locked_screens: list[int]) -> None:
        for index in locked_screens:
            self.devices("graphics")[index].set("passwd", _WITHHELD)

    def relock_screens(self, password: str = "") -> None:
        """A screen whose password was withheld must not come back open."""
        for screen in self.devices(f"graphics[@passwd='{_WITHHELD}']"):
            screen.set("passwd", password or secrets.token_urlsafe(6))
