"""Shares the modules that Ansible has packed among the runs of one pytest. It would pack each anew for every run."""

import hashlib
import os
import shutil
from pathlib import Path

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "packed_modules"

    def __init__(self):
        super().__init__()
        self.disabled = "PACKED_MODULES" not in os.environ
        sources = hashlib.sha256(repr((constants.__file__, constants.COLLECTIONS_PATHS)).encode()).hexdigest()
        self._shared = Path(os.environ.get("PACKED_MODULES", ""), sources)
        self._own = Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")

    def v2_playbook_on_start(self, playbook):
        self._own.mkdir(exist_ok=True)
        for packed in self._shared.glob("ansible*"):
            if not (self._own / packed.name).exists():
                (self._own / packed.name).symlink_to(packed)

    def v2_playbook_on_stats(self, stats):
        self._shared.mkdir(exist_ok=True)
        for packed in self._own.iterdir():
            if not packed.is_symlink() and not packed.name.endswith((".lock", "-part")):
                draft = shutil.copy(packed, self._shared / os.urandom(8).hex())
                os.replace(draft, self._shared / packed.name)
