"""What each host's CPUs will be asked for, by its guests' recent load, and how short of CPU that leaves it.

A forecast is not one number but one for each recent sample. So guests whose peaks fall together weigh more than guests
whose peaks take turns.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import add, mul, sub
from statistics import fmean

from ...fleet import Fleet, Instance
from ...fleet.limits import LOAD_SAMPLES
from ..options import Options
from ..rules.allocation import Allocation
from ..rules.guest import Guest

Forecast = Sequence[float]

_DECAY = 0.8  # a sample's weight, against that of the next
_PULL = 0.3  # how far each sample is drawn towards the latest
_RISES, _AHEAD = 3, 4  # a load that rose with each of so many samples is taken to go on rising for so many
_COMFORTABLE = 0.8  # of a host's threads
_SHORT = 0.06  # the shortage, for each thread, from which a host is relieved; a steady load of 95.5 % has that

_WEIGHTS = [_DECAY**age * (1 - _DECAY) / (1 - _DECAY**LOAD_SAMPLES) for age in reversed(range(LOAD_SAMPLES))]
IDLE: Forecast = (0.0,) * LOAD_SAMPLES


def forecast(samples: Sequence[float], vcpus: float) -> Forecast:
    if not samples:
        return IDLE
    latest, rises = samples[-1], [later - earlier for earlier, later in pairwise(samples[-_RISES - 1 :])]
    rise = max(0.0, min(_AHEAD * min(rises), vcpus - latest)) if len(rises) == _RISES else 0.0
    padded = [fmean(samples)] * (LOAD_SAMPLES - len(samples)) + list(samples)
    return [sample + _PULL * (latest - sample) + rise for sample in padded]


def total(forecasts: Iterable[Forecast]) -> Forecast:
    return [sum(column) for column in zip(IDLE, *forecasts, strict=True)]


def _of_instance(instance: Instance) -> Forecast:
    return forecast(instance.load, instance.vcpus) if instance.state == "running" else IDLE


def _shortage(demand: Iterable[float], threads: int) -> float:
    """In CPUs. A further busy CPU adds nothing on a comfortable host, one on a full host, and a part in between."""
    comfortable, between, found = _COMFORTABLE * threads, (1 - _COMFORTABLE) * threads, 0.0
    for weight, busy in zip(_WEIGHTS, demand, strict=True):
        if (above := busy - comfortable) > 0:
            found += weight * (above * above / (2 * between) if above < between else above - between / 2)
    return found


class Demand:
    """Hosts are worked out when they are asked about, and again once their guests have changed."""

    def __init__(self, allocation: Allocation) -> None:
        self._allocation = allocation
        self._of_guest = {guest: _of_instance(guest.instance) for guest in allocation.guests.values()}
        self._of_host: dict[int, tuple[Forecast, float, float]] = {}
        self._changes_seen = len(allocation.changes)

    def of(self, guests: Iterable[Guest]) -> Forecast:
        return total(self._of_guest[guest] for guest in guests)

    def shortage(self, host: int) -> float:
        return self._host(host)[1]

    def share(self, host: int) -> float:
        """Of its threads, that is expected to be busy."""
        return self._host(host)[2]

    def is_short(self, host: int) -> bool:
        return self.shortage(host) >= _SHORT * self._allocation.hosts[host].vcpus

    def relief(self, host: int, leaving: Forecast) -> float:
        demand, shortage, __ = self._host(host)
        return shortage - _shortage(map(sub, demand, leaving), self._allocation.hosts[host].vcpus)

    def harm(self, host: int, arriving: Forecast) -> float:
        demand, shortage, __ = self._host(host)
        return _shortage(map(add, demand, arriving), self._allocation.hosts[host].vcpus) - shortage

    def _host(self, host: int) -> tuple[Forecast, float, float]:
        allocation = self._allocation
        for changed in allocation.changes[self._changes_seen :]:
            self._of_host.pop(changed, None)
        self._changes_seen = len(allocation.changes)
        if host not in self._of_host:
            found = allocation.hosts[host]
            demand = total([forecast(found.unmanaged_load, found.vcpus), self.of(allocation.on(host))])
            share = sum(map(mul, _WEIGHTS, demand)) / found.vcpus
            self._of_host[host] = demand, _shortage(demand, found.vcpus), share
        return self._of_host[host]


def short_hosts(fleet: Fleet) -> list[str]:
    demand = Demand(Allocation(fleet, Options()))
    return [name for host, name in enumerate(fleet.hosts) if demand.is_short(host)]
