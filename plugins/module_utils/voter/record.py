"""What a voter remembers of one master, and the only ways in which that may change."""

from __future__ import annotations

from typing import Any, NamedTuple, TypedDict

from ..errors import QuorateError, Refusal

FORMAT = 1
REVOKED = "revoked"


class DamagedRecord(QuorateError):
    """The record cannot be read, so a job may write a new one."""


class ForeignRecord(QuorateError):
    """The record is a newer release's or another cluster's, and must be left alone."""


class PromiseJson(TypedDict):
    epoch: int
    candidate: str
    voters: list[str]
    run: str
    forced: bool


class RecordJson(TypedDict):
    """The file vote.json. `Record` describes the keys."""

    cluster: str
    voters: list[str]
    master: str | None
    epoch: int
    forced: bool
    seen: int
    promises: list[PromiseJson]
    follows: str | None
    upstream: str | None
    permit: str | None
    format: int


class Answer(TypedDict):
    """A vote, as the filter master_votes reads it."""

    master: str | None
    epoch: int
    promised: int


class Promise(NamedTuple):
    """One run's bid to make `candidate` the master of `voters`. It is `forced` if no majority backs it."""

    epoch: int
    candidate: str
    voters: tuple[str, ...]
    run: str
    forced: bool = False

    def to_json(self) -> PromiseJson:
        return PromiseJson(
            epoch=self.epoch, candidate=self.candidate, voters=list(self.voters), run=self.run, forced=self.forced
        )

    @classmethod
    def from_json(cls, data: PromiseJson) -> Promise:
        return cls(
            _typed(data["epoch"], int),
            _typed(data["candidate"], str),
            _names(data["voters"]),
            _typed(data["run"], str),
            _typed(data["forced"], bool),
        )


class Record(NamedTuple):
    cluster: str
    voters: tuple[str, ...]
    master: str | None = None
    epoch: int = 0  # in which `master` was recorded
    forced: bool = False
    seen: int = 0  # the highest epoch of any order; it never falls
    promises: tuple[Promise, ...] = ()
    follows: str | None = None  # the master that this host was last made to follow
    upstream: str | None = None  # how the service spelt that master then
    permit: str | None = None  # the boot in which it may serve; REVOKED until a stop is confirmed

    def promise(self, promise: Promise) -> Record:
        if promise.epoch <= self.seen:
            raise self._overtaken(promise)
        return self.obey(promise)

    def obey(self, promise: Promise) -> Record:
        """Take an order from the run that won this epoch."""
        if promise.epoch < self.seen:
            raise self._overtaken(promise)
        if promise in self.promises or (promise.epoch, promise.candidate) == (self.epoch, self.master):
            return self
        return self._replace(seen=promise.epoch, promises=(*self.promises, promise))

    def commit(self, promise: Promise) -> Record:
        return self._replace(
            voters=promise.voters, master=promise.candidate, epoch=promise.epoch, forced=promise.forced, promises=()
        )

    def withdraw(self, promises: list[Promise]) -> Record:
        """Forget bids on which their run will never promote. Their epochs stay used."""
        return self._replace(promises=tuple(promise for promise in self.promises if promise not in promises))

    def answer(self) -> Answer:
        promised = max([self.epoch, *(promise.epoch for promise in self.promises)])
        return {"master": self.master, "epoch": self.epoch, "promised": promised}

    def to_json(self) -> RecordJson:
        return {
            "cluster": self.cluster,
            "voters": list(self.voters),
            "master": self.master,
            "epoch": self.epoch,
            "forced": self.forced,
            "seen": self.seen,
            "promises": [promise.to_json() for promise in self.promises],
            "follows": self.follows,
            "upstream": self.upstream,
            "permit": self.permit,
            "format": FORMAT,
        }

    @classmethod
    def from_json(cls, data: Any) -> Record:
        try:
            if _typed(data["format"], int) > FORMAT:
                raise ForeignRecord(
                    f"has format {data['format']}, newer than this release reads; upgrade the collection"
                )
            record = cls(
                cluster=_typed(data["cluster"], str),
                voters=_names(data["voters"]),
                epoch=_typed(data["epoch"], int),
                forced=_typed(data["forced"], bool),
                seen=_typed(data["seen"], int),
                promises=tuple(map(Promise.from_json, _typed(data["promises"], list))),
                **{key: _typed(data[key], str, type(None)) for key in ("master", "follows", "upstream", "permit")},
            )
        except (KeyError, TypeError):
            raise DamagedRecord("is damaged") from None
        if not 0 <= record.epoch <= record.answer()["promised"] <= record.seen:
            raise DamagedRecord("is damaged")
        return record

    def _overtaken(self, promise: Promise) -> Refusal:
        return Refusal(
            f"it has seen epoch {self.seen} and this run has {promise.epoch}, so another run is changing the master; "
            "let that one end, then run master_check"
        )


def _typed(value: Any, *types: type) -> Any:
    if type(value) not in types:
        raise TypeError
    return value


def _names(value: Any) -> tuple[str, ...]:
    if not _typed(value, list):
        raise TypeError
    return tuple(_typed(name, str) for name in value)
