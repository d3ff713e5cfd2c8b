"""Where the checkout is, and the link through which Ansible finds it."""

from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BYTECODE_CACHE = ROOT / "tests/support/bytecode"
COLLECTIONS = ROOT / ".cache" / "collections"

_link = COLLECTIONS / "ansible_collections" / "quorate" / "cluster"
_link.parent.mkdir(parents=True, exist_ok=True)
with suppress(FileExistsError):
    _link.symlink_to("../../../..")
