"""Keeps a lab up until it is interrupted: `PYTHONPATH=tests python -m stock.up`."""

import signal
from contextlib import suppress

from .harness import Lab, running_lab

if __name__ == "__main__":
    with suppress(KeyboardInterrupt), running_lab() as folder:
        Lab(folder).reinstall()
        print(f"export STOCK_LAB={folder}", flush=True)
        signal.pause()
