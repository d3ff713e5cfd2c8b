"""The watcher, in the foreground or under systemd: python3 watcher.py -i inventory.yml. See docs/watch.md."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from types import ModuleType


def load(name: str) -> ModuleType:
    """One of the watcher's modules. They need only Python, so the collection may lie anywhere."""
    package = sys.modules.setdefault("quorate_module_utils", ModuleType("quorate_module_utils"))
    package.__path__ = [
        os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "plugins/module_utils")
    ]
    return import_module(f"{package.__name__}.{name}")


if __name__ == "__main__":
    sys.exit(load("watch.program").main(sys.argv[1:]))
