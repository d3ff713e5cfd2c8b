from contextlib import ExitStack

import pytest

from support.night import Night
from support.simulation import vm


@pytest.fixture
def night(memory_path):
    """Makes a cluster. Unless told otherwise, it has four hosts, with web1 on h1 and so on."""
    with ExitStack() as stack:

        def make(hosts=4, instances=None, **options):
            wanted = [vm(f"web{n}", home=[f"h{n}"]) for n in range(1, hosts + 1)] if instances is None else instances
            made = stack.enter_context(Night(memory_path, hosts, instances=wanted, **options).running())
            if hosts:
                made.play("place").succeeded()
            made.heal().succeeded(changed=False)
            return made

        yield make
