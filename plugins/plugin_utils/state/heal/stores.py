"""Where the record of `heal` is kept: in the ledger, without the lease; or with a majority of the voters."""

from __future__ import annotations

import random
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

from ....module_utils import register
from ....module_utils.encoding import decoded, encoded
from ....module_utils.errors import Refusal
from ....module_utils.ledger.ledger import Conflict, Ledger
from ....module_utils.register import Ballot, Order, Share
from ...config import table
from ...engine.job import Call, Job, Play, Silence, ask
from .record import DamagedRecord, HealRecord, blank, parse

MODULE = "_heal"

_TABLE, _NAME = "heal", "record"
_ATTEMPTS = 12

Change = Callable[[HealRecord], HealRecord]  # it may be applied again, also to its own result


class Store(ABC):
    place: str

    @abstractmethod
    def _read(self) -> Job[Any]: ...

    @abstractmethod
    def _try_change(self, change: Callable[[Any], HealRecord]) -> Job[HealRecord | None]:
        """None if another run came between."""

    def read(self) -> Job[HealRecord]:
        return parse((yield from self._read()), self.place)

    def change(self, change: Change, over_damage: bool = False) -> Job[HealRecord]:
        """Atomic. If `change` raises, nothing is written."""

        def changed(stored: Any) -> HealRecord:
            try:
                record = parse(stored, self.place)
            except DamagedRecord:
                if not over_damage:
                    raise
                record = blank()
            return change(record)

        for attempt in range(_ATTEMPTS):
            if record := (yield from self._try_change(changed)):
                return record
            time.sleep(random.uniform(0, 0.3 * attempt))
        raise Refusal(f"Other runs keep changing the record of heal in {self.place}; run again")


class LedgerStore(Store):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self.place = ledger, f"the ledger {ledger.label}"

    def _entry(self) -> tuple[Any, int]:
        return self._ledger.entries(_TABLE, _NAME, tolerant=True).get(_NAME, (None, 0))

    def _read(self) -> Job[Any]:
        yield from ()
        return self._entry()[0]

    def _try_change(self, change: Callable[[Any], HealRecord]) -> Job[HealRecord | None]:
        yield from ()
        if not self._ledger.identity():  # a write would make one, and hide that it is lost
            raise Refusal(
                f"The ledger {self._ledger.label} is missing or empty; check quorate_ledger, or run"
                " quorate.cluster.adopt"
            )
        stored, revision = self._entry()
        record = change(stored)
        with suppress(Conflict):
            self._ledger.swap(_TABLE, {_NAME: dict(record)}, {_NAME: revision})
            return record
        return None


class VoterStore(Store):
    place = "the voters' state folders"

    def __init__(self, play: Play, silent: Mapping[str, str] | None = None) -> None:
        """The `silent` voters, each with why, are not asked."""
        voters = {host: play.variables_of(host) for host in play.members(table.VOTERS_GROUP)}
        self._state_dirs = {host: table.STATE_DIR.read(variables) for host, variables in voters.items()}
        self._seconds = table.OBSERVE_TIMEOUT.read(next(iter(voters.values())))
        self._run, self._highest = uuid.uuid4().hex, 0
        self._absent = dict(silent or {})

    def _read(self) -> Job[Any]:
        return _newest((yield from self._ask("read")))

    def _try_change(self, change: Callable[[Any], HealRecord]) -> Job[HealRecord | None]:
        # With the clock in it, the first ballot is mostly high enough.
        ballot: Ballot = {"number": max(self._highest + 1, int(time.time() * 1000)), "run": self._run}
        promised = [share for share in (yield from self._ask("promise", ballot)) if share["promised"] == ballot]
        if not self._is_majority(len(promised)):
            return None
        record = change(_newest(promised))
        accepted = [share["accepted"] == ballot for share in (yield from self._ask("accept", ballot, record))]
        return record if self._is_majority(sum(accepted)) else None

    def _is_majority(self, count: int) -> bool:
        return 2 * count > len(self._state_dirs)

    def _ask(
        self, op: Literal["read", "promise", "accept"], ballot: Ballot | None = None, value: Any = None
    ) -> Job[list[Share]]:
        shares: list[Share] = []
        calls = {host: self._call(host, op, ballot, value) for host in self._state_dirs if host not in self._absent}
        for host, reply in (yield from ask("the record of heal", calls)).items():
            if isinstance(reply, Silence) or "reply" not in reply:
                self._absent[host] = reply.reason if isinstance(reply, Silence) else str(reply.get("msg"))
            else:
                shares.append(decoded(reply["reply"]))
        if not self._is_majority(len(shares)):
            raise Refusal(f"No majority of the voters keeps the record of heal: {_causes(self._absent)}")
        self._highest = max(self._highest, *(share["promised"]["number"] for share in shares))
        return shares

    def _call(self, host: str, op: Literal["read", "promise", "accept"], ballot: Ballot | None, value: Any) -> Call:
        order: Order = {"op": op, "state_dir": self._state_dirs[host]}
        if ballot:
            order = {**order, "ballot": ballot, "value": value}
        request = encoded({"order": order, "deadline": self._seconds})
        return Call(host, MODULE, {"request": request}, deadline=self._seconds)


def _newest(shares: Iterable[Share]) -> Any:
    return max(shares, key=lambda share: register.rank(share["accepted"]))["value"]


def _causes(absent: Mapping[str, str]) -> str:
    return "; ".join(f"{host}: {cause}" for host, cause in sorted(absent.items()))
