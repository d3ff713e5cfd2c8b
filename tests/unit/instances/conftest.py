import pytest

from support.simulation import Simulation


@pytest.fixture
def tmp_path(memory_path):
    return memory_path


@pytest.fixture
def sim(tmp_path):
    return Simulation(tmp_path)


@pytest.fixture
def hooks(tmp_path):
    """Names a file for each hook. The simulation calls `on_hook` in its place."""
    (tmp_path / "hook.yml").touch()
    return lambda *names: dict.fromkeys(names, str(tmp_path / "hook.yml"))
