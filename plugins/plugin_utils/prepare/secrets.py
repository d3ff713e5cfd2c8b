"""A guest's definition names its Ceph key by a UUID, so a pool's secret must have the same one on every host."""

from __future__ import annotations

import uuid
from collections.abc import Mapping

from ...module_utils.errors import Refusal
from ...module_utils.prepare.protocol import Pool


def choose_uuids(declared: Mapping[str, Mapping[str, Pool]], found: Mapping[str, Mapping[str, str]]) -> None:
    """Fills in those that the inventory leaves open. Both mappings are by host, and then by the pool's name."""
    for host, pools in declared.items():
        for name, pool in pools.items():
            if pool["type"] == "rbd" and pool["user"] and not pool["secret_uuid"]:
                pool["secret_uuid"] = found.get(host, {}).get(name) or _of_others(name, found)


def _of_others(name: str, found: Mapping[str, Mapping[str, str]]) -> str:
    holders = {uuids[name]: host for host, uuids in found.items() if name in uuids}
    if len(holders) > 1:
        seen = ", ".join(f"{one} on {host}" for one, host in holders.items())
        raise Refusal(f"the secret of the pool {name} is {seen}; name the right one as secret_uuid in quorate_pools")
    return next(iter(holders), str(uuid.uuid5(uuid.NAMESPACE_URL, f"urn:quorate:cluster:pool:{name}")))
