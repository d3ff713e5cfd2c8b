import os
import tempfile
from pathlib import Path

import pytest

from support.simulation import Simulation


@pytest.fixture
def tmp_path():
    """In memory where there is such a folder: these tests make thousands of commits, and no power fails."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        yield Path(folder)


@pytest.fixture
def sim(tmp_path):
    return Simulation(tmp_path)


@pytest.fixture
def hooks(tmp_path):
    """Names a file for each hook. The simulation calls `on_hook` in its place."""
    (tmp_path / "hook.yml").touch()
    return lambda *names: dict.fromkeys(names, str(tmp_path / "hook.yml"))
