"""Tells which host a machine would die with: the one that it is, or on which it is a guest."""

from __future__ import annotations

import ipaddress
import shlex
import subprocess
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from ...module_utils.deadline import Overdue, within
from ...module_utils.host import machine as this_machine
from ...module_utils.services.names import resolve
from ...module_utils.trials.protocol import GuestIdentity
from ..compat.channel import Channel, host_settings
from ..engine.job import Job
from ..instances.cluster import Cluster
from .trials import Task, Trials

# A guest's own files hold the UUID and the MACs of its definition. Only root reads the first.
_IDENTIFY = "cat /proc/sys/kernel/random/boot_id /sys/class/dmi/id/product_uuid /sys/class/net/*/address 2>/dev/null"


@dataclass(frozen=True)
class Machine:
    name: str
    own_ids: frozenset[str] = frozenset()  # its boot id, UUID and MACs, if it could be asked
    addresses: frozenset[str] = frozenset()  # otherwise
    port: int = 22


class Site(NamedTuple):
    host: str
    guest: str | None = None

    def __str__(self) -> str:
        return f"the guest {self.guest} of {self.host}" if self.guest else self.host


def controller() -> Machine:
    printed = subprocess.run(["sh", "-c", _IDENTIFY], capture_output=True, text=True, check=False).stdout
    return Machine("localhost", frozenset(printed.lower().split()))


def by_login(cluster: Cluster, name: str, seconds: float, user: str | None = None) -> Machine:
    """One that Ansible can log in to."""
    if name in cluster.hosts:
        return Machine(name)
    settings = host_settings(cluster.variables, name)
    if name == "localhost" and not settings.get("ansible_host"):
        return controller()
    with suppress(Overdue):
        if ids := within(seconds, partial(_own_ids, Channel(name, user, settings))):
            return Machine(name, ids)
    return Machine(name, addresses=frozenset(resolve(str(settings.get("ansible_host", name)))))


def _own_ids(channel: Channel) -> frozenset[str]:
    with closing(channel):
        return frozenset(channel.run(f"sh -c {shlex.quote(_IDENTIFY)}", "\n")[0].lower().split())


def by_address(name: str, port: int) -> Machine:
    addresses = frozenset(resolve(name))
    own = {address.partition("/")[0] for address in this_machine.addresses()}
    if addresses & own or any(map(is_loopback, addresses)):
        return controller()
    return Machine(name, addresses=addresses, port=port)


def is_loopback(address: str) -> bool:
    found = ipaddress.ip_address(address.partition("%")[0])
    return found.is_loopback or found.is_unspecified


@dataclass
class Locator:
    cluster: Cluster
    guests: dict[str, list[GuestIdentity]] = field(default_factory=dict)  # that run, by host
    macs: dict[str, str] = field(default_factory=dict)  # by address

    def survey(self, trials: Trials, machines: Iterable[Machine]) -> Job[None]:
        """Ask the hosts what their guests can be recognised by."""
        unknown = [one for one in machines if not self._host_of(one)]
        endpoints = sorted({(address, one.port) for one in unknown for address in one.addresses})
        are_machines = self.cluster.declared.provider_name == "libvirt"
        hosts = [host for host, seen in self.cluster.seen.items() if seen.guests and unknown and are_machines]
        tasks = {host: Task(host, "list_guests", {"endpoints": endpoints}) for host in hosts}
        for host, outcome in (yield from trials.ask("Preparing the trials", tasks)).items():
            if "fault" in outcome:
                problem = (
                    f"{host} cannot tell whether the ledger or a fence is on one of its guests: {outcome['fault']}"
                )
                trials.report.add("unproven", host, f"{problem}; fix that")
                continue
            self.macs.update(outcome["neighbours"])
            self.guests[host] = outcome["guests"]
            for guest in outcome["guests"]:
                seen = self.cluster.guest(host, guest["uuid"])
                guest["addresses"] += seen["addresses"] if seen else []

    @property
    def is_one_machine(self) -> bool:
        """As in a rehearsal, where each host is the controller: no host outlives another."""
        boots = set(self._boots().values())
        return len(boots) == 1 and (len(self.cluster.seen) > 1 or len(self.cluster.hosts) == 1)

    def _boots(self) -> dict[str, str]:
        return {host: seen.boot.partition("/")[0] for host, seen in self.cluster.seen.items()}

    def site_of(self, machine: Machine) -> Site | None:
        if host := self._host_of(machine):
            return Site(host)
        marks = machine.own_ids | {self.macs[address] for address in machine.addresses if address in self.macs}
        names = {machine.name} if machine.own_ids else {machine.name, machine.name.partition(".")[0]}
        for host, guests in sorted(self.guests.items()):
            for guest in guests:
                by_address = not marks and machine.addresses.intersection(guest["addresses"])
                if marks & {guest["uuid"], *guest["macs"]} or by_address or guest["name"] in names:
                    return Site(host, guest["name"])
        return None

    def _host_of(self, machine: Machine) -> str | None:
        if machine.name in self.cluster.hosts:
            return machine.name
        if machine.own_ids:
            found = (host for host, boot in sorted(self._boots().items()) if boot in machine.own_ids)
            return None if self.is_one_machine else next(found, None)
        return next((host for host, own in sorted(self._addresses.items()) if own & machine.addresses), None)

    @cached_property
    def _addresses(self) -> Mapping[str, set[str]]:
        """Of each host: those that it reports, or if it is silent, those of its name."""
        seen = self.cluster.seen
        return {
            host: {address.partition("/")[0] for address in seen[host].addresses}
            if host in seen and seen[host].addresses
            else resolve(declared.address or host)
            for host, declared in self.cluster.hosts.items()
        }

    def suspects(self, machine: Machine) -> Collection[str]:
        """The guests that a machine with no site may yet be, as no address of theirs is known."""
        if machine.own_ids or machine.addresses & self.macs.keys():
            return []
        return [
            one["name"] for guests in self.guests.values() for one in guests if one["macs"] and not one["addresses"]
        ]
