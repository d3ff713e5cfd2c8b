"""The ledger outlives each host, with its guests."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from typing import NamedTuple, cast

from ...module_utils.errors import QuorateError
from ...module_utils.ledger.etcd import EtcdStore
from ...module_utils.services.names import resolve
from ..instances.cluster import Cluster
from ..state.connect import locate
from ..state.etcd import EtcdLocation
from ..state.ssh import SshLocation
from ..words import listed
from . import machines
from .machines import Locator, Machine, Site
from .report import Report
from .trials import Trials


class Holders(NamedTuple):
    """The ledger needs a majority of the first, and one of the second."""

    members: list[Machine]
    endpoints: list[Machine]


def holders(trials: Trials, cluster: Cluster) -> Holders:
    location = locate(cluster.variables)
    if isinstance(location, EtcdLocation):
        return _of_etcd(trials, cluster, location)
    if isinstance(location, SshLocation):
        holder = machines.by_login(cluster, location.host.strip("[]"), trials.seconds, location.user)
    else:
        holder = machines.controller()
    return Holders([holder], [holder])


def _of_etcd(trials: Trials, cluster: Cluster, location: EtcdLocation) -> Holders:
    """The address need not list every member, and may be a proxy's."""
    inventory = cluster.context.play.members("all")

    @cache
    def machine(name: str, port: int) -> Machine:
        if name in inventory:
            return machines.by_login(cluster, name, trials.seconds)
        return machines.by_address(name, port)

    endpoints = [machine(*endpoint) for endpoint in location.endpoints]
    if trials.report.has("ledger_unusable"):
        return Holders(endpoints, endpoints)
    try:
        addresses = cast(EtcdStore, cluster.ledger.store).members()
    except QuorateError as error:
        trials.report.add("ledger_unusable", "ledger", str(error))
        return Holders(endpoints, endpoints)
    # A member's loopback is not the controller's: such members are all on the machine that answered.
    members = [
        endpoints[0] if any(map(machines.is_loopback, resolve(name))) else machine(name, port)
        for name, port in addresses
    ]
    return Holders(members, endpoints)


def judge(report: Report, locator: Locator, found: Holders) -> None:
    label, count = locator.cluster.ledger.label, len(report.findings)
    sites = {one: locator.site_of(one) for one in (*found.members, *found.endpoints)}
    members, endpoints = (_by_host([sites[one] for one in some]) for some in found)
    for host in sorted({*members, *endpoints}):
        if 2 * len(members[host]) >= len(found.members):
            where = _where(members[host], len(found.members))
        elif len(endpoints[host]) == len(found.endpoints):
            where = f"is reached only through {listed(set(map(str, endpoints[host])))}"
        else:
            continue
        report.add("ledger_at_risk", host, f"The ledger {label} {where}, so no job could evacuate {host}")
    for machine in (one for one, site in sites.items() if not site):
        if suspects := locator.suspects(machine):
            doubt = f"{machine.name}, which serves the ledger, may be one of the guests {listed(suspects)}"
            way_out = "put it in the inventory by that name, so that it can be asked, or run QEMU's guest agent in them"
            report.add("unproven", "ledger", f"{doubt}, whose addresses are not known; {way_out}")
    if len(report.findings) > count or report.has("ledger_unusable"):
        return
    if locator.is_one_machine:
        report.notes.append("All hosts are one machine, so none would outlive another.")
    elif not report.silent & locator.cluster.hosts.keys():
        report.proved.append(f"Ledger: {label} would outlive any one host, with its guests.")


def _by_host(sites: list[Site | None]) -> dict[str, list[Site]]:
    found = defaultdict(list)
    for site in filter(None, sites):
        found[site.host].append(site)
    return found


def _where(sites: list[Site], total: int) -> str:
    places = listed(set(map(str, sites)))
    return f"lives on {places}" if total == 1 else f"has {len(sites)} of its {total} members on {places}"
