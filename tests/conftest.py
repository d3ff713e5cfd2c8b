"""Puts the checkout on Ansible's path as quorate.cluster, and makes property tests repeatable."""

import os
import tempfile
from pathlib import Path

import pytest
from ansible.plugins.loader import init_plugin_loader
from hypothesis import settings

from support.checkout import BYTECODE_CACHE, COLLECTIONS

os.environ["ANSIBLE_COLLECTIONS_PATH"] = str(COLLECTIONS)
os.environ["PYTHONPATH"] = str(BYTECODE_CACHE)
if "PACKED_MODULES" not in os.environ:  # xdist's workers inherit it
    _packed_modules = tempfile.TemporaryDirectory(prefix="packed-modules-")
    os.environ["PACKED_MODULES"] = _packed_modules.name
init_plugin_loader([str(COLLECTIONS)])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def memory_path():
    """In memory where there is such a folder: a simulation makes thousands of commits, and no power fails."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        yield Path(folder)
