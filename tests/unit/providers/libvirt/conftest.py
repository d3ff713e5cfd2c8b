import sys

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.host.request import Request
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import context
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.provider import LibvirtProvider
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage import lvm
from support.libvirt_model import Binding, Daemon, NoDomain


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Makes providers that share the machine's files, each with its own libvirt and state folder."""
    for name, module in list(sys.modules.items()):
        if name.startswith(context.__package__) and hasattr(module, "libvirt"):
            monkeypatch.setattr(module, "libvirt", Binding(libvirtError=NoDomain))
    monkeypatch.setattr(context, "connect_here", lambda uri, name: Daemon())
    monkeypatch.setattr(lvm, "volumes", dict)
    return lambda name, **settings: LibvirtProvider(Request(name, str(tmp_path / name), "libvirt", settings), bool)


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images/web.img").write_text("the only data")
    return tmp_path / "images/web.img"
