"""Fetches the images that a plan builds from, before its first step."""

from __future__ import annotations

import uuid
from collections import defaultdict
from typing import NamedTuple

from ....module_utils.errors import present
from ....module_utils.host.protocol import Order
from ...engine.job import Call, Job, Reply, Silence, ask
from ...state.records import is_recreated
from ...words import listed
from .. import calls
from ..cluster import Cluster
from ..progress import Failure, steps_of
from .executor import MAX_HOSTS_TRIED


class Fetch(NamedTuple):
    image: str
    host: str
    pool: str | None  # the shared pool that is to hold it; without one, it stays on the host


Builds = dict[Fetch, list[str]]  # the instances that wait for each


def fetch(cluster: Cluster) -> Job[bool]:
    """For the latest plan. False if it must be made anew, as an image could not be had."""
    if cluster.check:
        for one in _missing(cluster):
            download = cluster.declared.downloads[one.image]
            cluster.progress.note(f"Would fetch {download} {_place(one)}; only then does a wrong checksum show.")
    while cluster.writes and (builds := _missing(cluster)):
        # One host fetches for all that share its pool.
        firsts = {(one.image, one.pool or one.host): one for one in reversed(builds)}
        batch = {(one.image, one.host): one for one in firsts.values()}
        errors = yield from _fetch(cluster, list(batch.values()), {one.host for one in builds})
        for one, error in errors.items():
            _record_failure(cluster, one, builds[one], error)
        if errors or not {one.host for one in builds} <= cluster.seen.keys():
            return False
    return True


def _missing(cluster: Cluster) -> Builds:
    builds: Builds = defaultdict(list)
    for step in steps_of(present(cluster.progress.plan)):
        name, action, host = step["instance"], step["action"], step["target"] or ""
        record, request = cluster.snapshot.instances.get(name), cluster.declared.requests.get(name, {})
        if action in ("create", "rebuild"):
            keys = {**(record["facts"] if record else {}), **request}
        elif action == "restart" and record and is_recreated(record):
            keys = {**record["keys"], **record["facts"]}
        else:
            continue
        image, seen = keys.get("image"), cluster.seen[host]
        if image in cluster.declared.downloads and seen.image_folder and not _has(cluster, host, image):
            pool = seen.pools.get(storage := keys.get("storage", "local"))
            builds[Fetch(image, host, storage if pool and pool["inode"] else None)].append(name)
    return builds


def _has(cluster: Cluster, host: str, image: str) -> bool:
    return host in cluster.seen and f"path:{image}" in cluster.seen[host].facts["offers"]


def _place(one: Fetch) -> str:
    return f"into pool {one.pool}" if one.pool else f"to {one.host}"


def _fetch(cluster: Cluster, fetches: list[Fetch], hosts: set[str]) -> Job[dict[Fetch, str]]:
    """Returns the errors. The `hosts` are observed afterwards."""
    cluster.save()
    cluster.context.say(f"Fetching {listed({str(cluster.declared.downloads[one.image]) for one in fetches})}")
    replies = yield from ask("fetch images", {one: _call(cluster, one) for one in fetches})
    errors = {one: error for one, reply in replies.items() if (error := _error(cluster, one, reply))}
    by_host: dict[str, list[Fetch]] = defaultdict(list)
    for one in (one for one in fetches if one not in errors):
        by_host[one.host].append(one)
    orders = {host: [_order_to_import(cluster, one) for one in some] for host, some in by_host.items()}
    for host, results in (yield from calls.give_orders(cluster, "put images into their pools", orders)).items():
        errors |= {one: result["error"] for one, result in zip(by_host[host], results, strict=True) if result["error"]}
    yield from calls.observe(cluster, "look for the images", hosts - orders.keys())
    for one in (one for one in fetches if one not in errors):
        if _has(cluster, one.host, one.image):
            cluster.progress.note(f"Fetched {cluster.declared.downloads[one.image]} {_place(one)}, as {one.image}.")
        else:
            errors[one] = "the file was not seen there afterwards"
    return errors


def _call(cluster: Cluster, one: Fetch) -> Call:
    download, folder = cluster.declared.downloads[one.image], cluster.seen[one.host].image_folder
    arguments = {"url": download.url, "checksum": download.checksum, "dest": _file(cluster, one), "mode": "0644"}
    patience = {"timeout": int(cluster.options.observe_timeout), "tmp_dest": folder}  # root's home may be small
    return Call(one.host, "ansible.builtin.get_url", arguments | patience)


def _file(cluster: Cluster, one: Fetch) -> str:
    """Not yet under its own name: an older get_url compares the checksum only once the file is in place."""
    return f"{cluster.seen[one.host].image_folder}/{one.image}.part"


def _order_to_import(cluster: Cluster, one: Fetch) -> Order:
    instance = {"image": one.image, "storage": one.pool}
    own_id = str(uuid.uuid5(uuid.NAMESPACE_URL, one.image))
    return {"op": "import_image", "uuid": own_id, "name": one.image, "instance": instance, "file": _file(cluster, one)}


def _error(cluster: Cluster, one: Fetch, reply: Reply) -> str | None:
    if isinstance(reply, Silence):
        return reply.reason
    if not reply.get("failed"):
        return None
    download, message = cluster.declared.downloads[one.image], str(reply.get("msg"))
    if "did not match" in message:
        found = message.rpartition("it was ")[2].strip(".")
        return f"its checksum is {found}, and not the one in image_checksum; correct the URL or the checksum"
    return f"{message} {reply.get('response', '')}".strip().replace(download.url, str(download))


def _record_failure(cluster: Cluster, one: Fetch, names: list[str], error: str) -> None:
    """Another host may have a way to the server, but it would get the same file."""
    for name in names:
        failure = cluster.progress.failures.setdefault(name, Failure())
        failure.errors.append(f"{one.host} could not fetch {cluster.declared.downloads[one.image]}: {error}")
        failure.failed_on.add(one.host)
        failure.tries += 1
        record = cluster.snapshot.instances.get(name)
        is_bound = record is not None and record["host"] == one.host
        failure.final = is_bound or "image_checksum" in error or failure.tries >= MAX_HOSTS_TRIED
