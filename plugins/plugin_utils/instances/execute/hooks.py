"""Runs the user's task files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ....module_utils.errors import Refusal
from ...engine.job import Hook, Job, Silence, ask
from ...state.records import StepRecord, instance_entry
from .. import calls, lease
from ..cluster import Cluster
from .journal import host_of
from .recovery import TARGET, Attempt


def on_hosts(cluster: Cluster, hook: str, hosts: Sequence[str]) -> Job[None]:
    """These may take hours, so the lease is given back first; the job must discover the cluster anew afterwards."""
    if hook not in cluster.options.hooks or not hosts:
        return
    lease.give_back(cluster)
    errors = yield from _run(cluster, hook, {host: Hook(host, cluster.options.hooks[hook], hosts) for host in hosts})
    if failed := [f"on {host}: {error}" for host, error in errors.items() if error]:
        raise Refusal(f"The {hook} hook failed {'; '.join(failed)}. Fix that, and run the job again to go on")


def create(cluster: Cluster, opened: list[StepRecord], attempts: Mapping[str, Attempt]) -> Job[None]:
    """The user's tasks make the guests; what the hosts then show settles the steps."""
    if not opened:
        return
    instances = defaultdict(list)
    for step in opened:
        after = step["after"]
        own = {"state": after["state"], "uuid": step["uuid"], "spec": after["keys"].get("spec", {})}
        instances[host_of(step, TARGET)].append({**instance_entry(step["instance"], after), **own})
    file, hosts = cluster.options.hooks["create"], sorted(instances)
    errors = yield from _run(cluster, "create", {host: Hook(host, file, hosts, instances[host]) for host in instances})
    for step in opened:
        attempts[step["instance"]].tried[TARGET, "the create hook"] = errors[host_of(step, TARGET)]
    yield from calls.give_orders(cluster, "look at what the create hook made", {host: [] for host in hosts})


def _run(cluster: Cluster, title: str, hooks: Mapping[str, Hook]) -> Job[dict[str, str | None]]:
    cluster.save()
    replies = yield from ask(title, hooks)
    cluster.progress.changed = True
    return {host: reply.reason if isinstance(reply, Silence) else reply["error"] for host, reply in replies.items()}
