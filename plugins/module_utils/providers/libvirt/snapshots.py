"""Carries a guest's snapshots and backup checkpoints. Their data is in its disks, but each host has its own list."""

from __future__ import annotations

import base64
import json
import os
import zlib
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from ...host import records
from .connection import Domain, libvirt
from .definition import NAMESPACE, Definition, add, attribute, drop, text_of

_ELEMENT = f"{{{NAMESPACE}}}snapshots"

Edit = Callable[[Definition], object]


class Snapshot(NamedTuple):
    kind: str  # snapshot or checkpoint
    name: str
    xml: str
    current: bool = False

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def memory_file(self) -> str:
        return attribute(ElementTree.fromstring(self.xml), "memory", "file")

    def edited(self, edit: Edit) -> Snapshot:
        """With each definition of the guest that it holds changed."""
        root = ElementTree.fromstring(self.xml)
        for inner in (*root.findall("domain"), *root.findall("inactiveDomain")):
            edit(Definition(inner))
        return self._replace(xml=text_of(root))


def read(domain: Domain, edit: Edit) -> list[Snapshot]:
    """Parents come before their children. Passwords are withheld."""
    secure = libvirt.VIR_DOMAIN_SNAPSHOT_XML_SECURE
    found = [
        Snapshot("snapshot", one.getName(), one.getXMLDesc(secure), bool(one.isCurrent()))
        for one in domain.listAllSnapshots(libvirt.VIR_DOMAIN_SNAPSHOT_LIST_TOPOLOGICAL)
    ]
    found += [
        Snapshot("checkpoint", one.getName(), one.getXMLDesc())
        for one in domain.listAllCheckpoints(libvirt.VIR_DOMAIN_CHECKPOINT_LIST_TOPOLOGICAL)
    ]

    def withhold(definition: Definition) -> None:
        definition.withhold_passwords(definition.locked_screens)
        edit(definition)

    return [one.edited(withhold) for one in found]


def define(domain: Domain, snapshots: list[Snapshot], edit: Edit) -> None:
    """Those that the guest has here already stay as they are. A screen gets the guest's present password."""
    present = {("snapshot", one.getName()) for one in domain.listAllSnapshots()}
    present |= {("checkpoint", one.getName()) for one in domain.listAllCheckpoints()}
    password = attribute(Definition(domain.XMLDesc(libvirt.VIR_DOMAIN_XML_SECURE)).root, ".//*[@passwd]", "passwd")

    def relock(definition: Definition) -> None:
        definition.relock_screens(password)
        edit(definition)

    for one in (one.edited(relock) for one in snapshots if (one.kind, one.name) not in present):
        if one.kind == "checkpoint":
            domain.checkpointCreateXML(one.xml, libvirt.VIR_DOMAIN_CHECKPOINT_CREATE_REDEFINE)
        else:
            current = libvirt.VIR_DOMAIN_SNAPSHOT_CREATE_CURRENT * one.current
            domain.snapshotCreateXML(one.xml, libvirt.VIR_DOMAIN_SNAPSHOT_CREATE_REDEFINE | current)


def undefine(domain: Domain) -> None:
    """libvirt migrates no guest with a snapshot on its list. The disks keep theirs."""
    for root in domain.listAllSnapshots(libvirt.VIR_DOMAIN_SNAPSHOT_LIST_ROOTS):
        root.delete(libvirt.VIR_DOMAIN_SNAPSHOT_DELETE_METADATA_ONLY | libvirt.VIR_DOMAIN_SNAPSHOT_DELETE_CHILDREN)


def keep_aside(snapshots: list[Snapshot], folder: str) -> None:
    """As files that `virsh snapshot-create --redefine` and `checkpoint-create --redefine` take."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for one in snapshots:
        with open(os.path.join(folder, f"{one.kind}-{quote(one.name, safe='')}.xml"), "w", encoding="utf-8") as file:
            file.write(one.edited(Definition.relock_screens).xml)


def pack_into(definition: Definition, snapshots: list[Snapshot]) -> None:
    """For the ledger. Each holds a whole definition, so they shrink well."""
    if snapshots:
        text = json.dumps(records.wrap({"snapshots": snapshots}), sort_keys=True)
        add(definition.part("metadata"), _ELEMENT, base64.b64encode(zlib.compress(text.encode())).decode())


def unpack_from(definition: Definition) -> list[Snapshot]:
    """Takes them out, so that libvirt can be given the definition."""
    packed = definition.root.findtext(f"metadata/{_ELEMENT}")
    if not packed:
        return []
    drop(definition.part("metadata"), _ELEMENT)
    text = zlib.decompress(base64.b64decode(packed))
    return [Snapshot(*one) for one in records.unwrap(text, f"the list of {definition.name}'s snapshots")["snapshots"]]
