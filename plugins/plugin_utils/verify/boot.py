"""A host that boots after its evacuation starts none of its old guests."""

from __future__ import annotations

from ..engine.job import Job
from ..instances.cluster import Cluster
from ..state.records import is_restartable
from ..words import counted
from .report import Report
from .trials import Task, Trials, passed


def verify(trials: Trials, cluster: Cluster) -> Job[None]:
    report = trials.report
    outcomes = yield from trials.ask("Preparing the trials", {host: Task(host, "boot") for host in cluster.seen})
    sound = passed(outcomes)
    for host in outcomes.keys() - sound.keys():
        fault = outcomes[host]["fault"]
        if outcomes[host].get("part") == "on_boot":
            start = "would start at boot the guests that ran at its shutdown, although they may run elsewhere by then"
            report.add("libvirt_guests_starts", host, f"libvirt-guests on {host} {start}: {fault}")
        else:
            report.add("unproven", host, f"{host} cannot tell what libvirt-guests would do: {fault}; fix that")
    if sound and len(sound) == len(outcomes):
        report.proved.append(f"Boot: libvirt-guests would start no guest ({counted(len(sound), 'host')}).")


def check_autostart(report: Report, cluster: Cluster) -> None:
    for name, record in cluster.snapshot.instances.items():
        if (guest := cluster.guest_of(record)) and guest["autostart"] and is_restartable(record):
            report.add("autostart_on", name, f"{name} may be restarted elsewhere, and autostarts on {record['host']}")
