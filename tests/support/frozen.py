"""The inventory of the frozen clusters in tests/formats."""

from .cluster import instance
from .simulation import Simulation


def sample_cluster(folder):
    sim = Simulation(
        folder,
        provider="process",
        groups={"web": {"policy": "anti-affinity"}},
        quotas={"default": {"instances": 5}},
        instances=[instance("web", count=2, groups=["web"], priority=7, state="stopped")],
    )
    for variables in sim.host_vars.values():
        variables["quorate_host"] = {"vcpus": 8, "memory_mb": 8192, "storage": ["nfs"]}
    return sim
