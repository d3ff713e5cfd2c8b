"""The orders that change a voter. Each runs under its lock, and writes its epoch before it acts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import QuorateError, Refusal
from ..services.base import Service
from .address import Address
from .record import REVOKED, DamagedRecord, ForeignRecord, Promise, Record
from .store import Store

LOCK_SECONDS = 60

Order = dict[str, Any]
Reply = dict[str, Any]


@dataclass
class Voter:
    host: str
    boot: str
    store: Store
    service: Service
    address: Address
    switch_off: Callable[[str], None]
    witness: bool = False

    def look(self) -> Reply:
        """Changes nothing and waits for no lock."""
        sight: Reply = {"boot": self.boot, "record": None}
        try:
            record = self.store.read()
        except (DamagedRecord, ForeignRecord) as error:
            record = None
            sight.update(fault=str(error), foreign=isinstance(error, ForeignRecord))
        if record:
            sight["record"] = record.to_json()
        sight.update(self.address.look())
        if self.witness and not (record and self._may_be_serving(record)):
            return sight
        try:
            health = self.service.look()
        except Refusal as error:
            return {**sight, "forbidden": str(error)}
        except (QuorateError, OSError) as error:  # a failing disk under the service takes no vote away
            return {**sight, "unfit": str(error)}
        follows = record.follows if record and record.upstream == health.upstream else None
        return {**sight, **health._asdict(), "follows": follows}

    def carry_out(self, order: Order) -> Reply:
        """Raises Refusal if the order is outdated, and another QuorateError if it fails."""
        with self.store.locked(LOCK_SECONDS):
            reply = self._enrol(order) if order["op"] == "enrol" else self._act(order)
            return {**reply, "record": self._record().to_json()}

    def serve(self, record: Record, followers: list[dict[str, Any]] | None = None) -> Reply:
        """Become the master. The caller holds the lock, and has the right to."""
        self.store.write(record._replace(permit=self.boot, follows=None, upstream=None))
        self.service.prepare(followers or [])
        if not self.service.is_serving():
            self.service.promote()
        try:
            self.address.take()
        except QuorateError as error:
            return {"address_fault": str(error)}
        return {}

    def _act(self, order: Order) -> Reply:
        record = self._record()
        if order["op"] == "withdraw":
            self.store.write(record.withdraw([Promise.from_json(promise) for promise in order["promises"]]))
            return {}
        if order.get("boot", self.boot) != self.boot:
            raise Refusal("it has rebooted since this run began, and may have been fenced; run the job again")
        promise = Promise.from_json(order["promise"])
        record = record.promise(promise) if order["op"] == "promise" else record.obey(promise)
        self.store.write(record)
        actions = {"fence": self._fence, "stop": self._stop, "promote": self._promote, "settle": self._settle}
        return actions[order["op"]](record, order) if order["op"] != "promise" else {}

    def _enrol(self, order: Order) -> Reply:
        try:
            if self.store.read():
                return {}
        except DamagedRecord:
            self.store.set_aside()
        self.store.write(Record.from_json(order["record"]))
        return {}

    def _fence(self, _record: Record, order: Order) -> Reply:
        for victim in order["victims"]:
            self.switch_off(victim)
        return {}

    def _stop(self, record: Record, order: Order) -> Reply:
        """A candidate that was never promoted goes on as a follower."""
        stopped = self._may_be_serving(record) or (not self.witness and self.service.is_serving())
        if stopped:
            self.store.write(record._replace(permit=REVOKED))
            self.service.stop()
        self.address.release()
        self.store.write(record._replace(permit=None))
        return {"stopped": stopped, "sight": self.look() if order.get("look") else None}

    def _promote(self, record: Record, order: Order) -> Reply:
        return {**self.serve(record, order["followers"]), "sight": self.look()}

    def _settle(self, record: Record, order: Order) -> Reply:
        """Record the master, then follow it if asked to."""
        record = record.commit(Promise.from_json(order["promise"]))
        self.store.write(record)
        if not (leader := order.get("follow")):
            return {}
        try:
            how = self.service.rejoin(leader, order["recopy"]) if order["rejoin"] else self.service.follow(leader)
            upstream = self.service.look().upstream
            self.store.write(record._replace(follows=record.master, upstream=upstream, permit=None))
        except (QuorateError, OSError) as error:
            return {"follow_fault": str(error)}
        return {"how": how}

    def _may_be_serving(self, record: Record) -> bool:
        return record.permit is not None or record.master == self.host

    def _record(self) -> Record:
        record = self.store.read()
        if record is None:
            raise Refusal("its record is gone; run the job again")
        return record
