"""Runs the user's task files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ....module_utils.errors import Refusal
from ...state.records import Record, instance_entry
from .. import calls, lease
from ..cluster import Replies, Run, Stage, Turn
from .recovery import TARGET, Attempt


def on_hosts(hook: str, hosts: Sequence[str], run: Run) -> Turn | None:
    """These may take hours, so the lease is given back first; the job must begin anew before it acts again."""
    if hook not in run.options.hooks or not hosts:
        return None
    lease.give_back(run)
    errand = {"file": run.options.hooks[hook], "batch": list(hosts), "instances": [None]}
    return Turn("hook", hook, dict.fromkeys(hosts, errand), partial(_check, hook))


def _check(hook: str, run: Run, replies: Replies) -> None:
    run.progress.changed = True
    failed = [f"on {host}: {error}" for host, reply in replies.items() if (error := _error(reply))]
    if failed:
        raise Refusal(f"The {hook} hook failed {'; '.join(failed)}. Mend that, and run the job again to go on")


def _error(reply: Record) -> str | None:
    return reply.get("error") or reply.get("silent")


def creating(opened: list[Record], attempts: dict[str, Attempt]) -> tuple[Stage, ...]:
    """The user's tasks make the guests; what the hosts then show settles the steps."""
    instances = defaultdict(list)
    for step in opened:
        entry = instance_entry(step["instance"], step["after"])
        spec = step["after"]["keys"].get("spec", {})
        instances[step["target"]].append({**entry, "state": step["after"]["state"], "uuid": step["uuid"], "spec": spec})
    return partial(_create, dict(instances), attempts), partial(_look, sorted(instances))


def _create(instances: dict[str, list[Record]], attempts: dict[str, Attempt], run: Run) -> Turn:
    shared = {"file": run.options.hooks["create"], "batch": sorted(instances)}
    errands = {host: {**shared, "instances": some} for host, some in instances.items()}
    return Turn("hook", "create", errands, partial(_created, instances, attempts))


def _created(instances: dict[str, list[Record]], attempts: dict[str, Attempt], run: Run, replies: Replies) -> None:
    run.progress.changed = True
    for host, some in instances.items():
        for instance in some:
            attempts[instance["name"]].tried[TARGET, "the create hook"] = _error(replies[host])


def _look(hosts: list[str], run: Run) -> Turn:
    requests = calls.with_orders(run, {host: [] for host in hosts})
    return Turn("hosts", "look at what the create hook made", requests, calls.absorb)
