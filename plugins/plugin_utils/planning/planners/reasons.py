"""Why a guest found no host. Each host counts once, under its first cause, as the plan leaves it."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from ...fleet.model import RESOURCES
from ..rules.board import Board
from ..rules.constraints import Rejection
from ..rules.guest import NOWHERE, Guest
from ..rules.mobility import moves_cold, moves_live, why_needed_up

_LACKS = [
    Rejection(key, f"[lacks|lack] {word}") for key, word in zip(RESOURCES, ("vCPUs", "memory", "disk"), strict=True)
]
_STATES = {
    "maintenance": Rejection("state", "[is|are] in maintenance"),
    "unknown": Rejection("state", "[does|do] not answer"),
    "down": Rejection("state", "[is|are] down"),
}
_SOURCE = Rejection("source", "is its own host")
_EMPTIED = Rejection("source", "[is|are] being emptied")
_AVOIDED = Rejection("avoid", "[is|are] to be avoided")
_NOT_NAMED = Rejection("to", "[is|are] not the destination asked for")
NO_ORDER = Rejection("order", "would hold it, but no safe order of steps that leads there was found")
NO_SPARE = Rejection("keep_spare", "would leave too little spare capacity to lose a host (keep_spare)")
NOT_CHECKED = Rejection("keep_spare", "[was|were] not shown to keep spare capacity (keep_spare)")


class Unplaced(NamedTuple):
    instance: str
    reason: str
    rejected: dict[str, int]

    def plain(self) -> dict[str, Any]:
        return {"instance": self.instance, "reason": self.reason, "rejected": dict(self.rejected)}


def refused(name: str, reason: str) -> Unplaced:
    """For a refusal that is no matter of hosts."""
    return Unplaced(name, reason, {})


class Explainer:
    """`vetoes` holds, for each guest, the hosts that only keep_spare barred; `named`, the destinations asked for."""

    def __init__(self, board: Board, vetoes: dict[Guest, set[int]] | None = None) -> None:
        self.board, self.vetoes = board, vetoes or {}
        self.named: dict[Guest, list[int]] = {}
        self._by_constraints: dict[Any, tuple[Counter[Rejection], list[int]]] = {}
        self._by_kind: dict[Any, Counter[Rejection]] = {}

    def unplaced(self, guest: Guest, impossible: bool | None = None) -> Unplaced:
        """`impossible` is whether it is proven that no complete plan exists; None to say nothing of that."""
        board = self.board
        cold = guest.host != NOWHERE and moves_cold(board, guest.instance, guest.host)
        if cold and (reason := why_needed_up([guest])):
            return refused(guest.name, reason.replace("Stopping it", "Moving it cold", 1))
        causes = self.causes(guest)
        phrases = [f"{count} {cause.about(count)}" for cause, count in sorted(causes.items(), key=_commonest)]
        reason = "No valid host: " + (", ".join(phrases) or "the fleet has none")
        if impossible is not None:
            reason += (
                ". No complete plan exists" if impossible else ". No complete plan was found, though one may exist"
            )
        return Unplaced(guest.name, reason, by_cause(causes))

    def causes(self, guest: Guest) -> Counter[Rejection]:
        """A host that would take it now is counted under NO_ORDER."""
        board = self.board
        causes, hosts = self._constraints(guest)
        piece = board.guest(guest.becomes) if guest.becomes else guest
        kind = id(hosts), piece.size, guest if piece.tallies or guest.becomes or guest in self.vetoes else None
        if kind not in self._by_kind:
            with board.without([guest]) as places:
                found = (self._by_company(guest, piece, host, places[guest]) for host in hosts)
                self._by_kind[kind] = causes + Counter(found)
        return self._by_kind[kind]

    def _constraints(self, guest: Guest) -> tuple[Counter[Rejection], list[int]]:
        """The causes that do not depend on what else is placed, and the hosts that have none."""
        board, instance = self.board, guest.becomes or guest.instance
        source = None if guest.host == NOWHERE else guest.host
        live = source is not None and moves_live(board, instance, source)
        named = self.named.get(guest)
        key = board.eligibility.demands(instance, source, live), source, bool(guest.becomes), named and tuple(named)
        if key not in self._by_constraints:
            causes: Counter[Rejection] = Counter()
            hosts = []
            for host in range(len(board.hosts)):
                cause = None if guest.becomes and host == source else self._closed(host, source, named)
                cause = cause or next(iter(board.eligibility.rejections(instance, host, source, live)), None)
                if cause:
                    causes[cause] += 1
                else:
                    hosts.append(host)
            self._by_constraints[key] = causes, hosts
        return self._by_constraints[key]

    def _closed(self, host: int, source: int | None, named: list[int] | None) -> Rejection | None:
        board = self.board
        if host == source:
            return _SOURCE
        if named is not None and host not in named:
            return _NOT_NAMED
        if host not in board.closed:
            return None
        return _STATES.get(board.state(host)) or (
            _AVOIDED if board.hosts[host].name in board.options.avoid else _EMPTIED
        )

    def _by_company(self, guest: Guest, piece: Guest, host: int, source: int) -> Rejection:
        board = self.board
        for resource, (amount, room) in enumerate(zip(piece.size, board.free[host], strict=True)):
            if amount > max(0, room) and (host != source or amount > guest.size[resource]):
                return _LACKS[resource]
        for tally in piece.tallies:
            if not tally.admits(piece, host):
                return tally.rejection()
        if guest in self.vetoes:
            return NO_SPARE if host in self.vetoes[guest] else NOT_CHECKED
        return self._on_the_way(guest, host, source) if guest.becomes and host != source else NO_ORDER

    def _on_the_way(self, guest: Guest, host: int, source: int) -> Rejection:
        """It would fit as it is asked to be, but cannot get there as it is."""
        board, now = self.board, guest.instance
        if now.move == "never":
            return Rejection("move", "would hold it, but it may not be moved (move: never)")
        causes = board.eligibility.rejections(now, host, source, moves_live(board, now, source))
        causes += [tally.rejection() for tally in guest.tallies if not tally.admits(guest, host)]
        if not causes:
            return NO_ORDER
        return causes[0]._replace(phrase=causes[0].phrase + " until the change is made (ask for it in two steps)")


def by_cause(causes: Counter[Rejection]) -> dict[str, int]:
    found: Counter[str] = Counter()
    for rejection, count in sorted(causes.items(), key=_commonest):
        found[rejection.cause] += count
    return dict(found)


def _commonest(entry: tuple[Rejection, int]) -> tuple[bool, int, Rejection]:
    """What the user asked for comes last: it is no news."""
    return entry[0].cause in ("source", "to"), -entry[1], entry[0]
