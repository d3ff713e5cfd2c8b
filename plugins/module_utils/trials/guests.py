"""What a machine on the network can be recognised by as one of this host's guests."""

from __future__ import annotations

from contextlib import suppress

from ..host import machine
from ..providers.libvirt.connection import Domain, libvirt, unless_gone
from ..providers.libvirt.context import current
from ..voter import probe
from .context import context_of
from .protocol import GuestIdentity, Outcome, Trial


def list_guests(trial: Trial) -> Outcome:
    """A knock at the `endpoints` makes the host learn their MACs, where they are on one of its networks."""
    endpoints, guests = trial["endpoints"], []
    probe.reach(endpoints)
    neighbours = machine.neighbours()
    for domain in context_of(trial).connection.listAllDomains(libvirt.VIR_CONNECT_LIST_DOMAINS_ACTIVE):
        with unless_gone():
            guests.append(_identity(domain, ask_agent=bool(endpoints)))
    found = {address: neighbours.get(address, "") for address, __ in endpoints}
    return {"guests": guests, "neighbours": {address: mac for address, mac in found.items() if mac.strip("0:")}}


def _identity(domain: Domain, ask_agent: bool) -> GuestIdentity:
    macs, addresses = [mac.attrib["address"] for mac in current(domain).devices("interface/mac")], []
    if ask_agent:
        with suppress(libvirt.libvirtError):  # it runs no guest agent
            nics = domain.interfaceAddresses(libvirt.VIR_DOMAIN_INTERFACE_ADDRESSES_SRC_AGENT).values()
            addresses = [one["addr"] for nic in nics if nic["hwaddr"] for one in nic["addrs"] or ()]
    return {"name": domain.name(), "uuid": domain.UUIDString(), "macs": macs, "addresses": addresses}
