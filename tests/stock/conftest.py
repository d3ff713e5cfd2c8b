import os
from contextlib import nullcontext

import pytest

pytest.register_assert_rewrite("stock.harness")

from stock.harness import Lab, running_lab  # noqa: E402


@pytest.fixture
def lab(request):
    """Newly installed hosts. STOCK_LAB names a lab that stock.up keeps, and that stays as the story leaves it."""
    kept = os.environ.get("STOCK_LAB")
    with nullcontext(kept) if kept else running_lab() as folder:
        lab = Lab(folder)
        lab.reinstall(bare=getattr(request, "param", ()))
        yield lab
        for machine in lab.machines:  # pytest shows these if the test failed
            print(f"--- {machine}", *lab.console(machine).splitlines()[-8:], sep="\n")
