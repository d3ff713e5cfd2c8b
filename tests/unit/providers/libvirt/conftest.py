import importlib
import pkgutil

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.host.request import Request
from ansible_collections.quorate.cluster.plugins.module_utils.providers import libvirt
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import context
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.provider import LibvirtProvider
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage import lvm
from support.libvirt_model import Binding, Daemon, NoDomain

# The provider imports most of them only on use, which would be too late to give them the model of libvirt.
MODULES = [importlib.import_module(one.name) for one in pkgutil.walk_packages(libvirt.__path__, f"{libvirt.__name__}.")]


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Makes providers that share the machine's files, each with its own libvirt and state folder."""
    for module in MODULES:
        if hasattr(module, "libvirt"):
            monkeypatch.setattr(module, "libvirt", Binding(libvirtError=NoDomain))
    monkeypatch.setattr(context, "connect_here", lambda uri, name: Daemon())
    monkeypatch.setattr(lvm, "volumes", dict)
    return lambda name, **settings: LibvirtProvider(Request(name, str(tmp_path / name), "libvirt", settings), bool)


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images/web.img").write_text("the only data")
    return tmp_path / "images/web.img"
