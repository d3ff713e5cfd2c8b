"""How much CPU time each running guest has had, or has waited for."""

from __future__ import annotations

import time
from collections.abc import Mapping

from ...host.protocol import CpuTime
from .connection import Connection, libvirt


def read(connection: Connection) -> dict[str, CpuTime]:
    found = connection.getAllDomainStats(
        libvirt.VIR_DOMAIN_STATS_CPU_TOTAL | libvirt.VIR_DOMAIN_STATS_VCPU,
        # A QEMU that hangs must not hold up the others.
        libvirt.VIR_CONNECT_GET_ALL_DOMAINS_STATS_ACTIVE | libvirt.VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT,
    )
    clock = time.monotonic()
    return {
        domain.UUIDString(): {"process": str(domain.ID()), "clock": clock, "seconds": _seconds(stats)}
        for domain, stats in found
        if "cpu.time" in stats
    }


def _seconds(stats: Mapping[str, int]) -> float:
    """On a full host a guest gets less than it asks for. The rest is the `delay` of its vCPUs, its steal time."""
    waited = sum(value for key, value in stats.items() if key.startswith("vcpu.") and key.endswith(".delay"))
    return (stats["cpu.time"] + waited) / 1e9
