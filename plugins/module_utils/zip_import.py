"""Halves the time that a module spends compiling its own files.

Ansible sends them as sources in a zip file. Python's importer compiles each one to learn its file's name, drops the
result, and compiles it again to run it.
"""

from __future__ import annotations

import os
import sys
from zipimport import zipimporter


class _SourceImporter(zipimporter):
    def get_filename(self, fullname: str) -> str:
        stem = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(stem, "__init__.py") if self.is_package(fullname) else f"{stem}.py"


def compile_once() -> None:
    """For the packages that are imported from now on. It changes the whole process, so only modules call it."""
    sys.path_hooks[:] = [_SourceImporter if hook is zipimporter else hook for hook in sys.path_hooks]
    sys.path_importer_cache.pop(os.path.dirname(__file__), None)
