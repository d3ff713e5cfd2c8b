from contextlib import ExitStack

import pytest
from lab.harness import Lab


@pytest.fixture
def make_lab():
    """Call it with Lab's arguments, as often as needed. Each lab ends with the test."""
    with ExitStack() as labs:
        yield lambda **options: labs.enter_context(Lab(**options))


@pytest.fixture
def lab(make_lab):
    """Three hosts with libvirt."""
    return make_lab()
