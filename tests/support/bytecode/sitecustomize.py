"""Keeps the bytecode of what Ansible compiles anew at every start: a collection's plugins, and each module's zip.

The tests start thousands of both, and this saves a quarter of their CPU time. The benchmarks run without it.
"""

import _imp
import atexit
import builtins
import gc
import marshal
import os
import sys
from contextlib import suppress

_CHECKOUT = os.path.realpath(__file__).rsplit(os.sep, 4)[0]
_FOLDER = f"{_CHECKOUT}/.cache/bytecode/{sys.implementation.cache_tag}"
_compile = builtins.compile


def _cached(source, filename):
    path = f"{_FOLDER}/{_imp.source_hash(0, source).hex()}"
    with suppress(OSError), open(path, "rb") as file:
        code = marshal.loads(file.read())
        _imp._fix_co_filename(code, filename)
        return code
    code = _compile(source, filename, "exec", dont_inherit=True)
    with suppress(OSError):  # as for a user who may not write there
        os.makedirs(_FOLDER, exist_ok=True)
        with open(f"{path}.{os.urandom(8).hex()}", "wb") as file:
            marshal.dump(code, file)
        os.rename(file.name, path)
    return code


def _compile_once(source, filename, mode, flags=0, dont_inherit=False, optimize=-1, **options):
    """Only importers pass bytes and `dont_inherit`."""
    if isinstance(source, bytes) and dont_inherit and (mode, flags, optimize) == ("exec", 0, -1):
        return _cached(source, str(filename))
    return _compile(source, filename, mode, flags, dont_inherit, optimize, **options)


builtins.compile = _compile_once

# These processes are short, and most of their objects live to the end. To scan them would only cost time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
