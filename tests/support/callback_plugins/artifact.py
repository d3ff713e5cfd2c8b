"""Writes what `set_stats` gathered to a file, as AWX would keep it."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "artifact"

    def v2_playbook_on_stats(self, stats):
        with open(os.environ["ARTIFACT_FILE"], "w") as file:
            json.dump(stats.custom.get("_run", {}), file)
