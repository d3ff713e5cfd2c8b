"""The figures in Prometheus's text format, in base units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...module_utils.values import GIB, MIB
from ..fleet.model import Fleet
from ..master.election.verdict import Verdict
from .details import Observed, real_state
from .figures import HOST_STATES, Load, loads_of
from .findings import KINDS, Finding

Sample = tuple[dict[str, str], float]
Family = tuple[str, str, Iterable[Sample]]

_UNITS = {"vcpus": ("vcpus", 1), "memory_mb": ("memory_bytes", MIB), "disk_gb": ("disk_bytes", GIB)}
_INSTANCE_STATES = ("running", "stopped", "unknown", "down", "paused", "panicked", "suspended", "missing", "changing")


def metrics_text(
    cluster: str,
    fleet: Fleet,
    findings: Sequence[Finding],
    flags: Mapping[str, bool],
    masters: Mapping[str, Verdict],
    timestamp: int,
    observed: Mapping[str, Observed],
    further: Iterable[Family] = (),
) -> str:
    families = [
        ("status_timestamp_seconds", "When the status was taken.", [({}, timestamp)]),
        *_cluster_families(findings, flags, masters),
        *_host_families(loads_of(fleet), observed),
        _unwanted_states(fleet, observed),
        *further,
    ]
    lines = []
    for name, meaning, samples in families:
        lines += [f"# HELP quorate_{name} {meaning}", f"# TYPE quorate_{name} gauge"]
        lines += [f"quorate_{name}{_labels(cluster=cluster, **labels)} {int(value)}" for labels, value in samples]
    return "\n".join(lines) + "\n"


def _cluster_families(
    findings: Sequence[Finding], flags: Mapping[str, bool], masters: Mapping[str, Verdict]
) -> Iterator[Family]:
    # A kind with no finding is there as 0, so that an alert's series does not come and go.
    kinds = dict.fromkeys(KINDS, 0) | Counter(finding["kind"] for finding in findings)
    subjects = sorted({(finding["kind"], finding["subject"]) for finding in findings})
    yield "findings", "Findings of each kind.", [({"kind": kind}, count) for kind, count in kinds.items()]
    yield "finding", "1 for each subject of a finding.", [({"kind": k, "subject": s}, 1) for k, s in subjects]
    yield "member_state_rollup", "The status's seven flags.", [({"flag": flag}, on) for flag, on in flags.items()]
    yield (
        "master_agreed",
        "1 if a majority of the voters agrees on the master.",
        [({"name": name}, verdict["outcome"] == "agreed") for name, verdict in masters.items()],
    )


def _unwanted_states(fleet: Fleet, observed: Mapping[str, Observed]) -> Family:
    """A series for every instance would swamp Prometheus on a large fleet."""
    labels = (
        {"name": name, "host": fleet.instances[name].host or "", "state": one.state or "", "reason": one.reason or ""}
        for name, one in sorted(observed.items())
        if one.is_unwanted
    )
    return "instance_down", "1 for each instance that should run and does not.", [(one, 1) for one in labels]


def _host_families(loads: list[Load], observed: Mapping[str, Observed]) -> Iterator[Family]:
    hosts = [({"host": load.host.name}, load, load.uses) for load in loads]
    yield (
        "host_info",
        "Where the host is.",
        [({**at, **{s: load.host.domain(s) or "" for s in ("rack", "zone", "cell")}}, 1) for at, load, __ in hosts],
    )
    yield (
        "host_state",
        "1 for the state that the host is in.",
        [({**at, "state": state}, load.host.state == state) for at, load, __ in hosts for state in HOST_STATES],
    )
    counts = [(at, Counter(real_state(load, one, observed) for one in load.instances)) for at, load, __ in hosts]
    yield (
        "host_instances",
        "Instances on the host.",
        [({**at, "state": state}, count[state]) for at, count in counts for state in _INSTANCE_STATES],
    )
    yield (
        "host_unrestartable_instances",
        "Running instances that stay down if the host is lost.",
        [(at, load.unprotected + _held_back(load, observed)) for at, load, __ in hosts],
    )
    for resource, (unit, factor) in _UNITS.items():
        of_it = [(at, uses[resource]) for at, __, uses in hosts]
        usable = [(at, use.usable * factor) for at, use in of_it if use.usable is not None]
        yield f"host_usable_{unit}", "What the host can give, with its ratio; absent if unlimited.", usable
        yield f"host_assigned_{unit}", "What is assigned on the host.", [(at, use.used * factor) for at, use in of_it]
    further = [
        ({**at, "resource": name}, use) for at, __, uses in hosts for name, use in uses.items() if name not in _UNITS
    ]
    yield (
        "host_usable_resource",
        "How much the host has of a further resource.",
        [(at, use.usable or 0) for at, use in further],
    )
    yield "host_assigned_resource", "How much of it is assigned on the host.", [(at, use.used) for at, use in further]


def _held_back(load: Load, observed: Mapping[str, Observed]) -> int:
    running = (one.name for one in load.instances if one.restartable and one.state == "running")
    return sum(name in observed and bool(observed[name].obstacle) for name in running)


def _labels(**labels: str) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    return "{" + ",".join(f'{name}="{value.translate(escapes)}"' for name, value in labels.items()) + "}"
