"""Why a guest found no host. Each host counts once, under its first cause, as the plan leaves it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

from ....module_utils.values import suggestion
from ...fleet.resources import DISK, Size, in_words, total, word_for
from ...words import abridged
from ..plan import UnplacedEntry
from ..rules.allocation import Allocation
from ..rules.constraints import Rejection
from ..rules.guest import NOWHERE, Guest, ties
from ..rules.mobility import moves_cold, moves_live, why_fixed, why_needed_up, why_waiting
from ..steps.room import companions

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
NOT_CHECKED = Rejection("keep_spare", "[was|were] not shown to keep spare capacity (keep_spare)")


class Unplaced(NamedTuple):
    instance: str
    reason: str
    rejected: dict[str, int]

    def plain(self) -> UnplacedEntry:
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
        self, allocation: Allocation, vetoes: dict[Guest, set[int]] | None = None, asked: Container[str] | None = None
    ) -> None:
        self.allocation, self.vetoes, self._asked = allocation, vetoes or {}, asked
        self._lacks = [Rejection(name, f"[lacks|lack] {word_for(name)}") for name in allocation.fleet.resources]
        self.named: dict[Guest, list[int]] = {}
        self._ties: dict[Guest, str | None] = {}
        self._sieves: dict[Hashable, _Sieve] = {}

    def unplaced(self, guest: Guest, impossible: bool | None = None) -> Unplaced:
        """`impossible` is whether it is proven that no complete plan exists; None to say nothing of that."""
        allocation = self.allocation
        cold = guest.host != NOWHERE and moves_cold(allocation, guest.instance, guest.host)
        if cold and (reason := why_needed_up([guest])):
            return refused(guest.name, reason.replace("Stopping it", "Moving it cold", 1))
        causes = self.causes(guest)
        phrases = [f"{count} {cause.about(count)}" for cause, count in sorted(causes.items(), key=_commonest)]
        reason = "No valid host: " + (", ".join(phrases) or "the fleet has none")
        reason += "".join(self._on_missing(guest))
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
        allocation, source = self.allocation, guest.host
        stand_in = allocation.guest(guest.becomes) if guest.becomes else guest
        by_rules = self._by_rules(guest)
        by_room = self._cached(
            (by_rules, stand_in.size), by_rules.passed, partial(self._lack, stand_in.size, allocation.nothing)
        )
        if source == NOWHERE:
            kind = guest if guest in self.vetoes else (stand_in.usages, stand_in.instance.partition)
            by_company = self._cached(
                (by_room, kind), by_room.passed, partial(self._by_company, guest, stand_in, source)
            )
            return by_rules.counts + by_room.counts + by_company.counts
        causes = by_rules.counts + by_room.counts
        if counted := by_rules.causes.get(source) or by_room.causes.get(source):
            causes[counted] -= 1
        with allocation.without([guest]):
            causes.update(self._by_company(guest, stand_in, source, host) for host in by_room.passed if host != source)
        causes[self._in_place(guest, stand_in) if guest.becomes else _SOURCE] += 1
        return +causes

    def _on_missing(self, guest: Guest) -> Iterator[str]:
        """A resource that no host has at all is often a misspelt one."""
        for name in (guest.becomes or guest.instance).resources:
            if name not in self._offered:
                yield f". No host has any {name}" + f" ({suggestion(name, self._offered)})" * bool(self._offered)

    @cached_property
    def _offered(self) -> set[str]:
        return {name for host in self.allocation.hosts for name, amount in host.resources.items() if amount}

    def _tie(self, guest: Guest, causes: Counter[Rejection]) -> str | None:
        """Where affinity is among the causes: what keeps its companions from going too."""
        if not any(ties(usage) and usage.rejection() in causes for usage in guest.usages):
            return None
        if guest not in self._ties:
            company = companions(guest)
            self._ties.update(dict.fromkeys(company, _why_not_together(self.allocation, company, self._asked)))
        return self._ties[guest]

    def _cached(self, key: Hashable, hosts: Iterable[int], test: Callable[[int], Rejection | None]) -> _Sieve:
        if key not in self._sieves:
            self._sieves[key] = _Sieve(hosts, test)
        return self._sieves[key]

    def _by_rules(self, guest: Guest) -> _Sieve:
        """The causes that do not depend on what else is placed."""
        allocation, instance, named = self.allocation, guest.becomes or guest.instance, self.named.get(guest)
        source = None if guest.host == NOWHERE else guest.host
        demands = allocation.eligibility.demands(
            instance, source, source is not None and moves_live(allocation, instance, source)
        )

        def test(host: int) -> Rejection | None:
            rejections = (test(value, allocation.hosts[host]) for test, value in demands)
            return self._closed(host, named) or next(filter(None, rejections), None)

        return self._cached((demands, None if named is None else tuple(named)), range(len(allocation.hosts)), test)

    def _closed(self, host: int, named: list[int] | None) -> Rejection | None:
        allocation = self.allocation
        if named is not None and host not in named:
            return _NOT_NAMED
        if host not in allocation.closed:
            return None
        return _EMPTIED if host in allocation.drained else _STATES.get(allocation.state(host), _AVOIDED)

    def _lack(self, size: Size, held: Size, host: int) -> Rejection | None:
        amounts = zip(self._lacks, size, held, self.allocation.free[host], strict=True)
        return next((cause for cause, amount, has, room in amounts if amount - has > max(0, room)), None)

    def _in_place(self, guest: Guest, stand_in: Guest) -> Rejection:
        """Why it cannot change on its own host."""
        allocation, host = self.allocation, guest.host
        broken = allocation.eligibility.unmet(guest.instance, host)
        unmet = (
            test(value, allocation.hosts[host])
            for test, value in allocation.eligibility.unmet(stand_in.instance, host)
            if (test, value) not in broken
        )
        if cause := next(unmet, None) or self._lack(stand_in.size, guest.size, host):
            return cause
        with allocation.without([guest]):
            return self._by_company(guest, stand_in, host, host)

    def _by_company(self, guest: Guest, stand_in: Guest, source: int, host: int) -> Rejection:
        for usage in stand_in.usages:
            if not usage.admits(stand_in, host):
                return usage.rejection()
        if guest in self.vetoes:
            return _no_spare(self.allocation.options.spare_for) if host in self.vetoes[guest] else NOT_CHECKED
        return self._on_the_way(guest, host, source) if guest.becomes and host != source else NO_ORDER

    def _on_the_way(self, guest: Guest, host: int, source: int) -> Rejection:
        """It would fit as it is asked to be, but cannot get there as it is."""
        allocation, now = self.allocation, guest.instance
        if now.move == "never":
            return Rejection("move", f"would hold it, but it {now.why_never_moved}")
        causes = allocation.eligibility.rejections(now, host, source, moves_live(allocation, now, source))
        causes += [usage.rejection() for usage in guest.usages if not usage.admits(guest, host)]
        if not causes:
            return NO_ORDER
        return causes[0]._replace(phrase=causes[0].phrase + " until the change is made (ask for it in two steps)")


def _no_spare(scope: str) -> Rejection:
    return Rejection("keep_spare", f"would leave too little spare capacity to lose a {scope} (keep_spare)")


def _why_not_together(allocation: Allocation, company: list[Guest], asked: Container[str] | None) -> str | None:
    if len(company) == 1:
        return None
    together = f"Affinity ties {abridged([guest.name for guest in company])} together"
    for guest in company:
        if reason := why_fixed(allocation, guest) or why_waiting(allocation, guest):
            return f"{together}, and {guest.name} cannot leave: {reason}"
    if asked is not None and (others := [guest.name for guest in company if guest.name not in asked]):
        return f"{together}; name {abridged(others)} too"
    if reason := why_needed_up([guest for guest in company if moves_cold(allocation, guest.instance, guest.host)]):
        return f"{together}. " + reason.replace("Stopping it", "Moving them cold", 1)
    migrating = Counter(usage for guest in company if guest.host not in allocation.down for usage in guest.usages)
    for usage, count in migrating.items():
        if count > (limit := usage.group.max_moving or count):
            return f"{together}, so {count} of group {usage.group.name} would move at once, and max_moving is {limit}"
    size = total(allocation.fleet.size_of(guest.becomes or guest.instance) for guest in company)
    vcpus, memory, *others = map(in_words, allocation.fleet.resources, size)
    others = list(compress(others, size[DISK:]))
    return f"{together}: {vcpus} and {memory} in all" + f", with {' and '.join(others)}" * bool(others)


def by_cause(causes: Counter[Rejection]) -> dict[str, int]:
    found: Counter[str] = Counter()
    for rejection, count in sorted(causes.items(), key=_commonest):
        found[rejection.cause] += count
    return dict(found)


def _commonest(entry: tuple[Rejection, int]) -> tuple[bool, int, Rejection]:
    """What the user asked for comes last: it is no news."""
    return entry[0].cause in ("source", "to"), -entry[1], entry[0]
