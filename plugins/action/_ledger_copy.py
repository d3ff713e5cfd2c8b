"""The one task of the role ledger_copy."""

from __future__ import annotations

from typing import Any

from ..module_utils import values
from ..module_utils.errors import InputError, QuorateError
from ..module_utils.ledger.transfer import Copied, Transfer
from ..plugin_utils.state.action import LedgerAction
from ..plugin_utils.state.connect import connect
from ..plugin_utils.state.waiting import Patience, lease_wait

JOB = "ledger_copy"


class ActionModule(LedgerAction):
    """A refusal is returned as data, so that the role can set the artifact before it fails."""

    def act(self) -> dict[str, Any]:
        try:
            outcome = self._copy()
        except QuorateError as error:
            return {"artifact": {"job": JOB, "complete": False, "changed": False, "reason": str(error)}}
        return {"changed": outcome["changed"], "artifact": {"job": JOB, "complete": True, **outcome}}

    def _copy(self) -> dict[str, Any]:
        settings = self.settings
        move, overwrite = (
            values.flag(settings.get(name, False), name) for name in ("quorate_move", "quorate_overwrite")
        )
        places = [
            name if settings.get(name) is not None else "quorate_ledger"
            for name in ("quorate_source", "quorate_destination")
        ]
        if places[0] == places[1]:
            raise InputError(
                "quorate_destination", "is missing; name the place for a backup, or a backup in quorate_source"
            )
        with connect(settings, places[0]) as source, connect(settings, places[1]) as target:
            if source.label == target.label:
                raise InputError(places[1], f"{target.label} is also the source; name another place")
            transfer = Transfer(source, target, Patience(lease_wait(settings), self.say).wait_for, overwrite=overwrite)
            copied = (transfer.move if move else transfer.copy)(check=self.check_mode)
        self.say(self._summary(copied, source.label, target.label, move, restore=places[1] == "quorate_ledger"))
        ledger = {"id": copied.id, "source": source.label, "destination": target.label, "records": copied.records}
        return {"changed": copied.changed, "ledger": ledger | {"moved": move}}

    def _summary(self, copied: Copied, source: str, target: str, move: bool, restore: bool) -> str:
        if not copied.changed:
            return f"{target} already holds the ledger {source}; nothing to do."
        done, would = ("Moved", "Would move") if move else ("Copied", "Would copy")
        counts = ", ".join(f"{table} {count}" for table, count in copied.records.items()) or "no records"
        summary = f"{would if self.check_mode else done} the ledger {source} to {target} ({counts})."
        if self.check_mode:
            return summary
        if restore:
            return f"{summary}\nNext: if any job has run since that copy was made, run quorate.cluster.adopt."
        return f"{summary}\nNext: set quorate_ledger to {target} in every inventory." if move else summary
