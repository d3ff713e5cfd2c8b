"""Which hosts and instances the page marks for each finding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ..fleet.model import Fleet, Host, Instance
from .findings import Finding, kind_of


class Faults:
    def __init__(self, fleet: Fleet, findings: Iterable[Finding], spare_for: str) -> None:
        self.spare_for = spare_for
        self.of_hosts: dict[str, list[Finding]] = defaultdict(list)
        self.of_instances: dict[str, list[Finding]] = defaultdict(list)  # their own, and their groups'
        self.of_masters: dict[str, list[Finding]] = defaultdict(list)
        self.groups: set[str] = set()
        self.domains: set[str] = set()  # the racks, or whatever `spare_for` names, that cannot be lost
        self._fleet = fleet
        self._members: dict[str, list[Instance]] = defaultdict(list)
        for instance in fleet.instances.values():
            for group in instance.groups:
                self._members[group].append(instance)
        for finding in findings:
            self._add(finding)

    def about(self, finding: Finding) -> str:
        """What its subject is, which its kind alone may not tell."""
        about, subject = kind_of(finding["kind"]).about, finding["subject"]
        host = self._fleet.hosts.get(subject)
        if finding["kind"] == "no_spare_capacity" and self.spare_for != "host":
            return "host" if host and host.domain(self.spare_for) is None else "domain"  # in no rack, it is lost alone
        is_guest_voter = about == "host" and not host and subject in self._fleet.instances
        return "instance" if is_guest_voter else about

    def state_of(self, host: Host) -> str:
        """For the planners a degraded host is unknown."""
        is_degraded = any(one["kind"] == "host_degraded" for one in self.of_hosts.get(host.name, ()))
        return "degraded" if is_degraded else host.state

    def domain_without_spare(self, host: Host) -> str | None:
        domain = host.domain(self.spare_for)
        return domain if domain in self.domains else None

    def _add(self, finding: Finding) -> None:
        about, subject = self.about(finding), finding["subject"]
        if about == "host":
            self.of_hosts[subject].append(finding)
        elif about == "instance":
            self.of_instances[subject].append(finding)
        elif about == "master":
            self.of_masters[subject].append(finding)
        elif about == "domain":
            self.domains.add(subject)
        elif about == "group":
            self.groups.add(subject)
            for member in self._culprits(subject):
                self.of_instances[member.name].append(finding)

    def _culprits(self, name: str) -> list[Instance]:
        """The members to mark for a group's finding: for anti-affinity, those that sit together."""
        group, members = self._fleet.groups.get(name), self._members[name]
        if group is None or not group.apart:
            return members
        together: dict[str | None, list[Instance]] = defaultdict(list)
        for member in members:
            if (host := self._fleet.hosts[member.host or ""]).state != "down":
                together[host.domain(group.scope)].append(member)
        most = group.max_per_scope
        crowds = [some for some in together.values() if len({one.partition or (one.name,) for one in some}) > most]
        return [member for crowd in crowds for member in crowd] or members
