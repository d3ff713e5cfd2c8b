"""What several voters' records say together. The jobs and the guard both judge by it."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .record import Record


class Standing:
    def __init__(self, records: Mapping[str, Record]) -> None:
        """There is at least one record."""
        self.records = dict(records)
        self.newest = max(records.values(), key=lambda record: (record.epoch, record.master or ""))
        self.master = self.newest.master
        self.seen = max(record.seen for record in records.values())
        # Two halves that each overrode the quorum counted their epochs apart, so a forced one is never outdated.
        epoch = self.newest.epoch
        current = [record for record in records.values() if record.epoch == epoch or record.forced]
        promises = {promise for record in records.values() for promise in record.promises}
        self.promises = sorted(
            promise
            for promise in promises
            if promise.epoch > epoch or (promise.forced and promise.candidate != self.master)
        )
        claims = [(record.epoch, record.master) for record in current if record.master]
        claims += [(promise.epoch, promise.candidate) for promise in self.promises]
        # Every host that may be serving, the newest claim first.
        self.claimants = list(dict.fromkeys(host for _epoch, host in sorted(claims, reverse=True)))
        lists = {record.voters for record in current if record.epoch == epoch}
        self.lists = sorted(lists | {promise.voters for promise in self.promises})
        self.voters = sorted({voter for voters in self.lists for voter in voters})

    def is_majority(self, hosts: Collection[str]) -> bool:
        """Of every list of voters in force."""
        return all(2 * len(set(voters).intersection(hosts)) > len(voters) for voters in self.lists)

    def is_half(self, hosts: Collection[str]) -> bool:
        return all(2 * len(set(voters).intersection(hosts)) >= len(voters) for voters in self.lists)

    def is_settled(self) -> bool:
        """A majority names the master, and nobody knows of another claim."""
        backers = [host for host, record in self.records.items() if record.master == self.master]
        return not self.promises and self.claimants == [self.master] and self.is_majority(backers)
