"""Partitions, as rules on the controller's bridge: they drop packets in silence, and outlast a power cycle."""

from . import site


def rules(cuts):
    """An nftables script that replaces all rules. `cuts` holds (host, peer) pairs; peer None is everyone."""
    chains = {"forward": [], "input": [], "output": []}
    for host, peer in cuts:
        for chain, match in _matches(host, peer):
            chains[chain].append(f"{match} drop;")
    body = "\n".join(
        f"chain {chain} {{ type filter hook {chain} priority 0; {' '.join(found)} }}" for chain, found in chains.items()
    )
    return f"add table bridge cuts\ndelete table bridge cuts\ntable bridge cuts {{\n{body}\n}}\n"


def _matches(host, peer):
    mac = site.mac(host)
    if peer is None:  # by port, so that the host's guests fall silent too
        inbound, outbound = f'iifname "{host}"', f'oifname "{host}"'
        return [("forward", inbound), ("forward", outbound), ("input", inbound), ("output", outbound)]
    if peer == "controller":  # by address, so that the host still reaches the BMCs
        return [
            ("input", f"ether saddr {mac} ip daddr {site.CONTROLLER}"),
            ("output", f"ether daddr {mac} ip saddr {site.CONTROLLER}"),
        ]
    other = site.mac(peer)
    return [("forward", f"ether saddr {a} ether daddr {b}") for a, b in ((mac, other), (other, mac))]
