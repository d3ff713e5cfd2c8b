"""A libvirt that only keeps definitions, for tests of what the provider does with real files."""

from types import SimpleNamespace
from unittest.mock import Mock

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.definition import Definition

UUID = "9b2f4a52-7c1d-4e0b-8d35-6a1f0c9e2d44"
ORDER = {"uuid": UUID, "name": "web"}

_CAPABILITIES = """<capabilities><host><cpu><arch>x86_64</arch></cpu></host>
  <guest><os_type>hvm</os_type><arch name='x86_64'><domain type='qemu'/></arch></guest></capabilities>"""


class NoDomain(Exception):
    def get_error_code(self):
        return 0


class Binding(SimpleNamespace):
    def __getattr__(self, _constant):
        return 0


class Daemon:
    """Its guests are all stopped."""

    def __init__(self):
        self.domains = {}
        self.listAllStoragePools, self.storagePoolCreateXML, self.storagePoolLookupByName = list, Mock(), Mock()

    def defineXML(self, text):
        uuid = Definition(text).uuid
        no = dict.fromkeys(("isActive", "autostart", "snapshotNum", "hasManagedSaveImage"), False)
        answers = {**no, "XMLDesc": text, "UUIDString": uuid, "isPersistent": True, "state": (5, 0)}
        answers |= {"listAllSnapshots": [], "listAllCheckpoints": []}
        domain = self.domains[uuid] = Mock(**{f"{call}.return_value": answer for call, answer in answers.items()})
        domain.connect().getLibVersion.return_value = 9_000_000
        domain.undefineFlags.side_effect = lambda flags: self.domains.pop(uuid)
        return domain

    def getCapabilities(self):
        return _CAPABILITIES

    def listAllDomains(self):
        return list(self.domains.values())

    def lookupByUUIDString(self, uuid):
        if uuid not in self.domains:
            raise NoDomain
        return self.domains[uuid]

    def lookupByName(self, name):
        raise NoDomain


def domain_text(path, uuid=UUID, inside="", system=""):
    devices = f"<disk type='file'><source file='{path}'/><target dev='vda'/>{inside}</disk>"
    return f"<domain><name>web</name><uuid>{uuid}</uuid><os>{system}</os><devices>{devices}</devices></domain>"


def define(provider, *arguments, **keys):
    return provider._context.connection.defineXML(domain_text(*arguments, **keys))
