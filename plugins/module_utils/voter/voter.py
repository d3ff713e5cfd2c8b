"""The orders that change a voter. Each runs under its lock, and writes its epoch before it acts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..errors import QuorateError, Refusal
from ..services.base import Service
from ..services.protocol import Details
from .address import Address
from .protocol import (
    Enrol,
    EpochOrder,
    LastSeen,
    LookReply,
    PromoteReply,
    RecordOrder,
    Reply,
    Settle,
    SettleReply,
    Stop,
    StopReply,
)
from .record import REVOKED, DamagedRecord, ForeignRecord, Promise, Record
from .store import Store

LOCK_SECONDS = 60


@dataclass
class Voter:
    host: str
    boot: str
    store: Store
    service: Service
    address: Address
    switch_off: Callable[[str], None]
    witness: bool = False

    def look(self) -> LookReply:
        """Changes nothing and waits for no lock."""
        status: LookReply = {"boot": self.boot, "record": None}
        try:
            record = self.store.read()
            status["last_seen"] = self.store.read_last_seen()
        except (DamagedRecord, ForeignRecord) as error:
            record = None
            status.update({"fault": str(error), "foreign": isinstance(error, ForeignRecord)})
        if record:
            status.update({"record": record.to_json(), "unwritable": self.store.why_unwritable()})
        status.update({**self.address.look()})
        if self.witness and not (record and self._may_be_serving(record)):
            return status
        try:
            health = self.service.look()
        except Refusal as error:
            return {**status, "forbidden": str(error)}
        except (QuorateError, OSError) as error:  # a failing disk under the service takes no vote away
            return {**status, **self._serves_unseen(), "unfit": str(error)}
        follows = record.follows if record and record.upstream == health.upstream else None
        return {
            **status,
            "serving": health.serving,
            "position": health.position,
            "measured": health.measured,
            "replicates": health.replicates,
            "follows": follows,
            "running": health.running,
            "connected": health.connected,
            "details": health.details,
            "warning": health.warning,
            "replication": health.replication,
            "slots": health.slots,
        }

    def _serves_unseen(self) -> LookReply:
        """A service that cannot be looked at may still serve its clients."""
        try:
            return {"serving": self.service.is_serving()}
        except (QuorateError, OSError):
            return {"unsure": True}

    def remember(self, seen: LastSeen) -> None:
        """What a slow run saw of an earlier master is dropped."""
        if seen["epoch"] >= self._record().epoch:
            self.store.write_last_seen(seen)

    def carry_out(self, order: RecordOrder) -> Reply:
        """Raises Refusal if the order is outdated, and another QuorateError if it fails."""
        with self.store.locked(LOCK_SECONDS):
            reply: Reply = {}
            if order["op"] == "enrol":
                self._enrol(order)
            elif order["op"] == "withdraw":
                self.store.write(self._record().withdraw([Promise.from_json(its) for its in order["promises"]]))
            else:
                reply = self._act(order)
            return {**reply, "record": self._record().to_json()}

    def serve(self, record: Record, followers: list[Details] | None = None) -> PromoteReply:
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

    def _act(self, order: EpochOrder) -> Reply:
        record = self._record()
        if order.get("boot", self.boot) != self.boot:
            raise Refusal("it has rebooted since this run began, and may have been fenced; run the job again")
        promise = Promise.from_json(order["promise"])
        record = record.promise(promise) if order["op"] == "promise" else record.obey(promise)
        self.store.write(record)
        if order["op"] == "stop":
            return {**self._stop(record, order)}
        if order["op"] == "promote":
            return {**self.serve(record, order["followers"]), "status": self.look()}
        if order["op"] == "settle":
            return {**self._settle(record, order)}
        if order["op"] == "fence":
            for victim in order["victims"]:
                self.switch_off(victim)
        return {}

    def _enrol(self, order: Enrol) -> None:
        try:
            if self.store.read():
                return
        except DamagedRecord:
            self.store.set_aside()
        self.store.write(Record.from_json(order["record"]))

    def _stop(self, record: Record, order: Stop) -> StopReply:
        """A candidate that was never promoted goes on as a follower."""
        stopped = self._may_be_serving(record) or (not self.witness and self.service.is_serving())
        force = None
        if stopped:
            self.store.write(record._replace(permit=REVOKED))
            force = self.service.stop()
        self.address.release()
        self.store.write(record._replace(permit=None))
        return {"stopped": stopped, "force": force, "status": self.look() if order.get("look") else None}

    def _settle(self, record: Record, order: Settle) -> SettleReply:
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
