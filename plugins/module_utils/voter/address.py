"""The master's address on this host."""

from __future__ import annotations

import ipaddress
import json
import socket
import struct
import time

from ..errors import QuorateError
from ..services import shell
from .protocol import AddressReport

_SECONDS = 20
_ANNOUNCEMENTS = 3


class Address:
    """`cidr` is None for a master without an address."""

    def __init__(self, cidr: str | None) -> None:
        self._wanted = ipaddress.ip_interface(cidr) if cidr else None

    def look(self) -> AddressReport:
        if not self._wanted:
            return {}
        try:
            present = _interfaces()
        except QuorateError as error:
            return {"address_fault": str(error)}
        return {
            "has_address": any(found.ip == self._wanted.ip for _device, found in present),
            "networks": [str(found.network) for _device, found in present if found.ip != self._wanted.ip],
        }

    def take(self) -> None:
        if not (wanted := self._wanted):
            return
        present = _interfaces()
        devices = [device for device, found in present if found.ip == wanted.ip]
        if not devices:
            near = [(found.network.prefixlen, device) for device, found in present if wanted.ip in found.network]
            if not near:
                raise QuorateError(f"no interface is in the network of {wanted}")
            devices = [max(near)[1]]
            # With a preferred lifetime of 0, the host does not use an IPv6 address as its own source.
            flags = ["nodad", "preferred_lft", "0"] if wanted.version == 6 else []
            shell.run(["ip", "address", "add", str(wanted), "dev", devices[0], *flags], _SECONDS).check()
        _announce(wanted.ip, devices[0])

    def release(self) -> None:
        for device, found in _interfaces() if self._wanted else ():
            if self._wanted and found.ip == self._wanted.ip:
                shell.run(["ip", "address", "del", str(found), "dev", device], _SECONDS).check()


def _interfaces() -> list[tuple[str, ipaddress.IPv4Interface | ipaddress.IPv6Interface]]:
    links = json.loads(shell.run(["ip", "-json", "address"], _SECONDS).check())
    return [
        (link["ifname"], ipaddress.ip_interface(f"{entry['local']}/{entry['prefixlen']}"))
        for link in links
        for entry in link.get("addr_info", ())
        if "local" in entry
    ]


def _announce(address: ipaddress.IPv4Address | ipaddress.IPv6Address, device: str) -> None:
    """Or the neighbours would go on sending to the old master's card."""
    (link,) = json.loads(shell.run(["ip", "-json", "link", "show", "dev", device], _SECONDS).check())
    if link.get("link_type") != "ether":
        return
    mac = bytes.fromhex(link["address"].replace(":", ""))
    try:
        for _copy in range(_ANNOUNCEMENTS):
            (_send_arp if address.version == 4 else _send_advertisement)(address.packed, mac, device)
            time.sleep(0.05)
    except OSError as error:
        raise QuorateError(f"{address} could not be announced on {device}: {error.strerror}") from None


def _send_arp(address: bytes, mac: bytes, device: str) -> None:
    """A gratuitous ARP request (RFC 5227, 2.3)."""
    packet = struct.pack("!HHBBH", 1, 0x0800, 6, 4, 1) + mac + address + bytes(6) + address
    with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM) as sender:
        sender.sendto(packet, (device, 0x0806, 0, 0, b"\xff" * 6))


def _send_advertisement(address: bytes, mac: bytes, device: str) -> None:
    """An unsolicited neighbour advertisement with the override flag (RFC 4861, 7.2.6)."""
    packet = struct.pack("!BBHI", 136, 0, 0, 1 << 29) + address + bytes([2, 1]) + mac
    with socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as sender:
        sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255)
        sender.sendto(packet, ("ff02::1", 0, 0, socket.if_nametoindex(device)))
