"""Writes the instances and their groups as variables for an inventory. It takes no lease, and changes no host."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path

from ....module_utils.errors import InputError, Refusal
from ....module_utils.host.protocol import Keys
from ...config import table
from ...engine.job import Context, Job
from ...engine.result import Result
from ...fleet import canonical
from ...fleet.model import Instance
from ...state.records import InstanceRecord
from ...status.reporting import output
from ...words import counted, listed
from .. import disk_moves, variables_file
from ..cluster import Cluster
from ..discovery import discover
from ..observe import view
from ..runner import run_job
from .targets import check_instances

_DEFAULTS = {field.name: field.default for field in fields(Instance)}


def run(context: Context) -> Job[Result]:
    return run_job(context, export, acts=False)


def export(cluster: Cluster) -> Job[None]:
    destination, overwrite = table.EXPORT_DESTINATION.read(cluster.variables), table.OVERWRITE.read(cluster.variables)
    if not destination:
        raise InputError(table.EXPORT_DESTINATION.name, "is not set; give the file to write, such as guests.yml")
    yield from discover(cluster)
    check_instances(cluster, cluster.options.target)
    records = _chosen(cluster)
    instances = {name: _request(cluster, record) for name, record in records.items()}
    names = sorted({group for request in instances.values() for group in request.get("groups", ())})
    groups = {name: _group(cluster.snapshot.groups[name]["keys"]) for name in names if name in cluster.snapshot.groups}
    path, text = Path(destination).expanduser().absolute(), variables_file.text_of(instances, groups)
    is_new = not path.is_file() or path.read_bytes() != text.encode()
    if is_new and path.is_file() and path.stat().st_size and not overwrite:
        raise Refusal(f"{path} exists, and has other content; choose another file, or add -e quorate_overwrite=true")
    if is_new and not cluster.check:
        output.publish(path, text, table.EXPORT_DESTINATION.name)
    verb = "has" if not is_new else "would get" if cluster.check else "now has"
    cluster.progress.changed = is_new
    cluster.progress.shown = [
        f"{path} {verb} {counted(len(instances), 'instance')} and {counted(len(groups), 'group')}."
    ]
    cluster.progress.details.update(destination=str(path), exported=list(instances), content=text)
    _note_what_is_left_out(cluster, records)


def _chosen(cluster: Cluster) -> dict[str, InstanceRecord]:
    instances, target = cluster.snapshot.instances, cluster.options.target
    own = [name for name, record in instances.items() if cluster.owns(record)]
    chosen = {}
    for name in sorted(target or [*own, *instances.damaged]):
        blocker = cluster.blockers.get(name)
        if not blocker and cluster.guest_of(instances[name]):
            chosen[name] = instances[name]
            continue
        reason = blocker.message if blocker else view.why_out_of_reach(cluster, instances[name]["host"])
        if not cluster.options.allow_partial:
            raise Refusal(f"{name} cannot be described: {reason}. To leave it out, add -e quorate_allow_partial=true")
        cluster.progress.note(f"{name} is left out: {reason}.")
    if not chosen:
        raise Refusal("This inventory has no instance to export; run quorate.cluster.adopt first")
    return chosen


def _request(cluster: Cluster, record: InstanceRecord) -> Keys:
    facts, keys, guest = record["facts"], record["keys"], cluster.seen[record["host"]].guests[record["uuid"]]
    if facts["storage"] == "local" and keys.items() >= disk_moves.LOCAL_DISK_POLICY.items():
        keys = disk_moves.without_local_policy(
            keys
        )  # or they would count as the user's, and outlast a move of its disks
    request = {key: facts.get(key) for key in ("vcpus", "memory_mb", "disk_gb", "storage")}
    request |= _short({**keys, "state": record["state"]}, _DEFAULTS)
    described = cluster.declared.provider.spec_of(guest)
    # Its devices are written as they are. The recorded spec adds what they do not show.
    recorded = {key: value for key, value in keys.get("spec", {}).items() if key in ("command", "virt_install_args")}
    request["spec"] = described | recorded
    return {key: value for key, value in request.items() if value not in (None, {})}


def _group(keys: Keys) -> Keys:
    policy = {"policy": keys["policy"]}
    return policy | _short(keys, canonical.groups({"group": policy}, "group", None)["group"])


def _short(keys: Keys, defaults: Keys) -> Keys:
    return {key: value for key, value in keys.items() if value != [] and (key, value) not in defaults.items()}


def _note_what_is_left_out(cluster: Cluster, records: dict[str, InstanceRecord]) -> None:
    progress, instances = cluster.progress, cluster.snapshot.instances
    if unmanaged := [name for host in cluster.snapshot.hosts.values() for name in host["strangers"]]:
        progress.note(f"Not adopted, and so left out: {listed(unmanaged)}.")
    if not cluster.options.target and (foreign := [name for name, one in instances.items() if not cluster.owns(one)]):
        progress.note(f"Of other inventories, and so left out: {listed(foreign)}.")
    if fetched := [name for name, one in records.items() if one["keys"].get("image") in cluster.declared.downloads]:
        progress.note(f"The image is written as the name of its fetched file, with no URL: {listed(fetched)}.")
    guests = {name: guest for name, record in records.items() if (guest := cluster.guest_of(record))}
    if seeded := [name for name, guest in guests.items() if "hardware" in guest and guest["hardware"]["seed"]]:
        progress.note(f"The ledger keeps no cloud-init data. Add spec.cloud_init before a rebuild of {listed(seeded)}.")
