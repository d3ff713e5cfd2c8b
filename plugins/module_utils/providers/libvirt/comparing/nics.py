"""Pairs the entries of `spec.nics` with a guest's NICs: by MAC, then by bridge or network, then in order."""

from __future__ import annotations

from itertools import count

from ....host.protocol import Guest, Hardware, Keys
from ...comparison import Comparison
from ..template import draw_mac


def _link(nic: Keys) -> str | None:
    """As a need of its host."""
    return next((f"{kind}:{nic[kind]}" for kind in ("bridge", "network") if kind in nic), None)


def _in_words(nic: Keys) -> str:
    return str(_link(nic)).replace(":", " ", 1)


def entries_of(hardware: Hardware) -> list[Keys]:
    described = filter(_link, hardware["nics"])
    return [{key: value for key, value in nic.items() if (key, value) != ("model", "virtio")} for nic in described]


def compare(found: Comparison, entries: list[Keys], guest: Guest, keeps_others: bool) -> None:
    nics = {nic["mac"]: nic for nic in guest["hardware"]["nics"]}
    pairs = [(entry, nics[entry["mac"]]) for entry in entries if entry.get("mac") in nics]
    others = [nic for nic in filter(_link, nics.values()) if all(nic is not paired for _entry, paired in pairs)]
    new, by_link = [], set()
    for entry in (entry for entry in entries if entry.get("mac") not in nics):
        if alike := [nic for nic in others if "mac" not in entry and _link(nic) == _link(entry)]:
            pairs.append((entry, alike[0]))
            others.remove(alike[0])
            by_link.add(_link(entry))
        else:
            new.append(entry)
    others = [] if keeps_others else others
    if unclear := [nic for nic in others if _link(nic) in by_link]:
        found.obstacles.append(
            f"spec.nics does not say which of its NICs on {_in_words(unclear[0])} is to stay; give that one's mac"
        )
    if len(new) == len(others) and not any("mac" in entry for entry in new):
        pairs, new, others = [*pairs, *zip(new, others)], [], []
    for entry, nic in pairs:
        _keep(found, entry, nic)
    for nic in others:
        words = f"detach the NIC {nic['mac']} from {_in_words(nic)}"
        found.changes.append({"op": "detach_nic", "device": nic["mac"], "words": words})
        found.to_confirm.append(f"spec.nics lacks its NIC {nic['mac']} on {_in_words(nic)}, so that would go")
    taken = {*nics, *(entry.get("mac") for entry in entries)}
    macs = (mac for number in count(len(nics)) if (mac := draw_mac(guest["uuid"], number)) not in taken)
    for entry in new:
        mac = entry.get("mac") or next(macs)
        words = f"attach the NIC {mac} to {_in_words(entry)}"
        found.changes.append({"op": "attach_nic", "device": mac, "words": words, "spec": {**entry, "mac": mac}})
        found.needs.append(str(_link(entry)))


def _keep(found: Comparison, entry: Keys, nic: Keys) -> None:
    mac = nic["mac"]
    if not _link(nic):
        found.unapplied.append(f"its NIC {mac} is on no bridge and no libvirt network; change it with virt-xml")
    elif _link(entry) != _link(nic):
        words = f"connect the NIC {mac} to {_in_words(entry)}"
        found.changes.append({"op": "reconnect_nic", "device": mac, "words": words, "spec": entry})
        found.to_confirm.append(f"its NIC {mac} would leave {_in_words(nic)} for {_in_words(entry)}")
        found.needs.append(str(_link(entry)))
    if entry.get("model", nic.get("model")) != nic.get("model"):
        found.unapplied.append(
            f"its NIC {mac} is no {entry['model']}; remove the NIC in one run, and add it in the next"
        )
