"""Why a guest found no host. Each host counts once, under its first cause, as the plan leaves it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

from ...fleet.model import RESOURCES, Size
from ...words import abridged
from ..rules.board import Board
from ..rules.constraints import Rejection
from ..rules.guest import NOWHERE, Guest
from ..rules.mobility import moves_cold, moves_live, why_fixed, why_needed_up, why_waiting
from ..rules.tallies import ties
from ..steps.room import companions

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


class _Sieve:
    """Hosts, parted by a test. Guests that put the same test share one."""

    def __init__(self, hosts: Iterable[int], test: Callable[[int], Rejection | None]) -> None:
        tested = {host: test(host) for host in hosts}
        self.causes = {host: cause for host, cause in tested.items() if cause}
        self.counts = Counter(self.causes.values())
        self.passed = [host for host, cause in tested.items() if not cause]


class Explainer:
    """`vetoes` holds, for each guest, the hosts that only keep_spare barred; `named`, the destinations asked for.

    `asked` holds the names of the only instances that may move, if the planner moves no others.
    """

    def __init__(
        self, board: Board, vetoes: dict[Guest, set[int]] | None = None, asked: Container[str] | None = None
    ) -> None:
        self.board, self.vetoes, self._asked = board, vetoes or {}, asked
        self.named: dict[Guest, list[int]] = {}
        self._ties: dict[Guest, str | None] = {}
        self._sieves: dict[Hashable, _Sieve] = {}

    def unplaced(self, guest: Guest, impossible: bool | None = None) -> Unplaced:
        """`impossible` is whether it is proven that no complete plan exists; None to say nothing of that."""
        board = self.board
        cold = guest.host != NOWHERE and moves_cold(board, guest.instance, guest.host)
        if cold and (reason := why_needed_up([guest])):
            return refused(guest.name, reason.replace("Stopping it", "Moving it cold", 1))
        causes = self.causes(guest)
        phrases = [f"{count} {cause.about(count)}" for cause, count in sorted(causes.items(), key=_commonest)]
        reason = "No valid host: " + (", ".join(phrases) or "the fleet has none")
        if guest.host != NOWHERE and (tie := self._tie(guest, causes)):
            reason += f". {tie}"
        if impossible is not None:
            impossible = (impossible and NO_ORDER not in causes) or not (guest.becomes or self._by_rules(guest).passed)
            reason += (
                ". No complete plan exists" if impossible else ". No complete plan was found, though one may exist"
            )
        return Unplaced(guest.name, reason, by_cause(causes))

    def causes(self, guest: Guest) -> Counter[Rejection]:
        """A host that would take it now is counted under NO_ORDER."""
        board, source = self.board, guest.host
        piece = board.guest(guest.becomes) if guest.becomes else guest
        by_rules = self._by_rules(guest)
        by_room = self._cached((by_rules, piece.size), by_rules.passed, partial(self._lack, piece.size, (0, 0, 0)))
        if source == NOWHERE:
            kind = guest if guest in self.vetoes else (piece.tallies, piece.instance.partition)
            by_company = self._cached((by_room, kind), by_room.passed, partial(self._by_company, guest, piece, source))
            return by_rules.counts + by_room.counts + by_company.counts
        causes = by_rules.counts + by_room.counts
        if counted := by_rules.causes.get(source) or by_room.causes.get(source):
            causes[counted] -= 1
        with board.without([guest]):
            causes.update(self._by_company(guest, piece, source, host) for host in by_room.passed if host != source)
        causes[self._in_place(guest, piece) if guest.becomes else _SOURCE] += 1
        return +causes

    def _tie(self, guest: Guest, causes: Counter[Rejection]) -> str | None:
        """Where affinity is among the causes: what keeps its companions from going too."""
        if not any(ties(tally) and tally.rejection() in causes for tally in guest.tallies):
            return None
        if guest not in self._ties:
            company = companions(guest)
            self._ties.update(dict.fromkeys(company, _why_not_together(self.board, company, self._asked)))
        return self._ties[guest]

    def _cached(self, key: Hashable, hosts: Iterable[int], test: Callable[[int], Rejection | None]) -> _Sieve:
        if key not in self._sieves:
            self._sieves[key] = _Sieve(hosts, test)
        return self._sieves[key]

    def _by_rules(self, guest: Guest) -> _Sieve:
        """The causes that do not depend on what else is placed."""
        board, instance, named = self.board, guest.becomes or guest.instance, self.named.get(guest)
        source = None if guest.host == NOWHERE else guest.host
        demands = board.eligibility.demands(
            instance, source, source is not None and moves_live(board, instance, source)
        )

        def test(host: int) -> Rejection | None:
            rejections = (test(value, board.hosts[host]) for test, value in demands)
            return self._closed(host, named) or next(filter(None, rejections), None)

        return self._cached((demands, None if named is None else tuple(named)), range(len(board.hosts)), test)

    def _closed(self, host: int, named: list[int] | None) -> Rejection | None:
        board = self.board
        if named is not None and host not in named:
            return _NOT_NAMED
        if host not in board.closed:
            return None
        return _EMPTIED if host in board.drained else _STATES.get(board.state(host), _AVOIDED)

    def _lack(self, size: Size, held: Size, host: int) -> Rejection | None:
        amounts = zip(_LACKS, size, held, self.board.free[host], strict=True)
        return next((cause for cause, amount, has, room in amounts if amount - has > max(0, room)), None)

    def _in_place(self, guest: Guest, piece: Guest) -> Rejection:
        """Why it cannot change on its own host."""
        board, host = self.board, guest.host
        broken = board.eligibility.unmet(guest.instance, host)
        unmet = (
            test(value, board.hosts[host])
            for test, value in board.eligibility.unmet(piece.instance, host)
            if (test, value) not in broken
        )
        if cause := next(unmet, None) or self._lack(piece.size, guest.size, host):
            return cause
        with board.without([guest]):
            return self._by_company(guest, piece, host, host)

    def _by_company(self, guest: Guest, piece: Guest, source: int, host: int) -> Rejection:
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
            return Rejection("move", f"would hold it, but it {now.why_never_moved}")
        causes = board.eligibility.rejections(now, host, source, moves_live(board, now, source))
        causes += [tally.rejection() for tally in guest.tallies if not tally.admits(guest, host)]
        if not causes:
            return NO_ORDER
        return causes[0]._replace(phrase=causes[0].phrase + " until the change is made (ask for it in two steps)")


def _why_not_together(board: Board, company: list[Guest], asked: Container[str] | None) -> str | None:
    if len(company) == 1:
        return None
    together = f"Affinity ties {abridged([guest.name for guest in company])} together"
    for guest in company:
        if reason := why_fixed(board, guest) or why_waiting(board, guest):
            return f"{together}, and {guest.name} cannot leave: {reason}"
    if asked is not None and (others := [guest.name for guest in company if guest.name not in asked]):
        return f"{together}; name {abridged(others)} too"
    if reason := why_needed_up([guest for guest in company if moves_cold(board, guest.instance, guest.host)]):
        return f"{together}. " + reason.replace("Stopping it", "Moving them cold", 1)
    migrating = Counter(tally for guest in company if guest.host not in board.down for tally in guest.tallies)
    for tally, count in migrating.items():
        if count > (limit := tally.group.max_moving or count):
            return f"{together}, so {count} of group {tally.group.name} would move at once, and max_moving is {limit}"
    vcpus, memory, disk = (sum((guest.becomes or guest.instance).size[r] for guest in company) for r in range(3))
    return f"{together}: {vcpus} vCPUs and {memory} MiB of memory in all" + f", with {disk} GiB of disk" * bool(disk)


def by_cause(causes: Counter[Rejection]) -> dict[str, int]:
    found: Counter[str] = Counter()
    for rejection, count in sorted(causes.items(), key=_commonest):
        found[rejection.cause] += count
    return dict(found)


def _commonest(entry: tuple[Rejection, int]) -> tuple[bool, int, Rejection]:
    """What the user asked for comes last: it is no news."""
    return entry[0].cause in ("source", "to"), -entry[1], entry[0]
