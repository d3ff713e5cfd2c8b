# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives the module its defaults from the inventory."""

from __future__ import annotations

from typing import Any

from ..module_utils import values
from ..module_utils.errors import InputError
from ..plugin_utils.compat.action import Action, Silence
from ..plugin_utils.config import table
from ..plugin_utils.master.settings import declared_names


class ActionModule(Action):
    def act(self) -> dict[str, Any]:
        options = values.keys(self.arguments, "master_vote_info", ("name", "state_dir"))
        if "name" not in options and (names := declared_names(self.variables)):
            if len(names) > 1:
                raise InputError("name", f"is not given, and quorate_master lists {', '.join(names)}; name one")
            options["name"] = names[0]
        options.setdefault("state_dir", table.STATE_DIR.read(self.variables))
        result = self.call_module("master_vote_info", options, table.OBSERVE_TIMEOUT.read(self.variables))
        return {"unreachable": True, "msg": result.reason} if isinstance(result, Silence) else result
