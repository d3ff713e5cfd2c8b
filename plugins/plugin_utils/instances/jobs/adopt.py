"""Takes hosts and the guests on them into the ledger, with no restart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ....module_utils import values
from ....module_utils.errors import InputError, Refusal
from ....module_utils.host.protocol import Guest
from ... import fleet as fleets
from ...engine.job import Context, Job
from ...engine.result import Result
from ...planning.plan import Plan, PlannedStep, UnplacedEntry
from ...state.records import MEASURED, InstanceRecord, facts_of, new_instance, policy_of
from ...words import counted, listed
from .. import discovery, lease, shared_rules, specs
from ..cluster import Cluster
from ..disk_moves import LOCAL_DISK_POLICY
from ..execute import fencing, marks, waves
from ..execute.waves import Goal
from ..observe import damage, host_records, rebuilding, reconcile, view
from ..observe.reconcile import Copies
from ..progress import plan_of, step_in_place, unplaced
from ..runner import run_job
from .targets import known


def run(context: Context) -> Job[Result]:
    return run_job(context, adopt, reads_all_requests=True)


def adopt(cluster: Cluster) -> Job[None]:
    yield from _discover_with_any_stamp(cluster)
    adoption = _Adoption(cluster)
    goal = Goal(adoption.plan, adoption.record_after, adoption.newcomer)
    waves.plan_or_refuse(cluster, goal)
    shared_rules.record(cluster)
    yield from waves.carry_out(cluster, goal)
    # What it has taken in may have left a definition on another host.
    reconcile.reconcile(cluster)
    yield from marks.switch_autostart_off(cluster)


def _discover_with_any_stamp(cluster: Cluster) -> Job[None]:
    """Unlike `discover`, it takes hosts that another ledger has stamped, and believes their guests' marks."""
    discovery.begin(cluster)
    yield from discovery.look(cluster)
    _require_all_hosts(cluster)
    new_hosts = cluster.seen.keys() - cluster.snapshot.hosts.keys() - cluster.snapshot.hosts.damaged.keys()
    if cluster.writes:
        highest = max((seen.stamp["token"]["number"] for seen in cluster.seen.values() if seen.stamp), default=0)
        cluster.identity = cluster.identity or cluster.ledger.create()
        cluster.ledger.count_from(highest)
        yield from lease.take(cluster)
        yield from discovery.claim(cluster, adopt=True)
    else:
        discovery.catch_up(cluster)
    yield from discovery.record_hosts(cluster)
    _require_all_hosts(cluster)
    for name in cluster.silent.keys() & set(cluster.options.confirm_fenced):
        cluster.fenced.add(name)
        host_records.set_state(cluster, name, "down")
    if new_hosts:
        cluster.progress.changed = True
        cluster.progress.note(f"New to the ledger: {counted(len(new_hosts), 'host')} ({listed(new_hosts)}).")
    yield from damage.repair(cluster)
    rebuilding.read_marks(cluster)
    discovery.find_own_name(cluster)
    yield from discovery.settle(cluster)


def _require_all_hosts(cluster: Cluster) -> None:
    for name in sorted(cluster.degraded):
        fencing.refuse_word_for_degraded(cluster, name)
        raise Refusal(
            f"{name} {cluster.why_unseen(name)}, and may hold the newest copy of a guest; repair it, or switch it off"
            f" and run again with quorate_confirm_fenced={name}"
        )
    off = {name for name, record in cluster.snapshot.hosts.items() if record["state"] == "down"}
    if unseen := sorted(cluster.silent.keys() - off - set(cluster.options.confirm_fenced)):
        raise Refusal(
            f"No answer from {listed(unseen)} ({cluster.silent[unseen[0]]}), which may hold the newest copy of a guest;"
            f" bring it back, or switch it off and run again with quorate_confirm_fenced={','.join(unseen)}"
        )


class _Adoption:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._found: dict[str, tuple[str, Guest]] = {}  # with its host

    def plan(self) -> Plan:
        cluster, declared = self._cluster, self._cluster.declared.requests
        shared_rules.check(cluster)
        shared_rules.check_group_quotas(cluster)
        self._found, refused = _choose(cluster, _unmanaged(cluster))
        asked = {name: guest for name, (_host, guest) in self._found.items() if name in declared}
        requests = {name: {**facts_of(guest), **declared[name]} for name, guest in asked.items()}
        fleets.read_requests(requests, fleets.read(view.as_it_is(cluster)), "quorate_instances")
        _note_differences(cluster, asked)
        for name in asked:
            _note_drift(cluster, name, self.newcomer(name))
        hosts = {name: host for name, (host, _guest) in self._found.items()}
        hosts.update((name, cluster.snapshot.instances[name]["host"]) for name in _taken_over(cluster))
        wave = [step_in_place("update", name, host) for name, host in hosts.items()]
        wave = [step for step in wave if step["instance"] not in cluster.progress.failures]
        return plan_of([wave] if wave else [], refused)

    def newcomer(self, name: str) -> InstanceRecord | None:
        if name not in self._found:
            return None
        (host, guest), request = self._found[name], self._cluster.declared.requests.get(name)
        record = new_instance(guest["uuid"], host, None if request is None else self._cluster.inventory)
        keys = {**(LOCAL_DISK_POLICY if guest["storage"] == "local" else {}), **policy_of(request or {})}
        return {**record, "state": guest["state"], "seen": guest["state"], "keys": keys, "facts": facts_of(guest)}

    def record_after(self, step: PlannedStep, record: InstanceRecord) -> InstanceRecord:
        is_declared = step["instance"] in self._cluster.declared.requests
        return {**record, "inventory": self._cluster.inventory} if is_declared else record


def _note_differences(cluster: Cluster, guests: Mapping[str, Mapping[str, object]]) -> None:
    for name, guest in guests.items():
        request = cluster.declared.requests[name]
        for key in MEASURED:
            if request.get(key, guest[key]) != guest[key]:
                cluster.progress.note(
                    f"{name} has {key} {guest[key]}, but the inventory asks for {request[key]}; fix the inventory"
                    " before you run place, unless you mean that change."
                )


def _note_drift(cluster: Cluster, name: str, record: InstanceRecord | None) -> None:
    if record and (differences := specs.drift(cluster, name, record)):
        cluster.progress.note(f"{name} differs from its spec: {'; '.join(differences)}.")


def _unmanaged(cluster: Cluster) -> dict[str, dict[str, Copies]]:
    """By name, UUID and host."""
    taken = {record["uuid"] for record in cluster.snapshot.instances.values()}
    taken.update(step["uuid"] for step in cluster.snapshot.steps.values())
    taken.update(uuid for record in cluster.snapshot.hosts.values() for uuid in record["stale"])
    target, names = set(cluster.options.target), set(cluster.snapshot.instances)
    found: dict[str, dict[str, Copies]] = defaultdict(dict)
    for uuid, copies in reconcile.all_copies(cluster).items():
        name = next(iter(copies.values()))["name"]
        names.add(name)
        if uuid not in taken and (not target or name in target or target & copies.keys()):
            found[name][uuid] = copies
    known(cluster.options.target, "quorate_target", "host or guest", {*cluster.hosts, *names})
    return dict(sorted(found.items()))


def _choose(
    cluster: Cluster, unmanaged: dict[str, dict[str, Copies]]
) -> tuple[dict[str, tuple[str, Guest]], list[UnplacedEntry]]:
    chosen, refused = {}, []
    for name, guests in unmanaged.items():
        copies = next(iter(guests.values()))
        hosts = listed(host for some in guests.values() for host in some)
        running = [host for host, guest in copies.items() if guest["state"] == "running"]
        if reason := _unusable_name(name):
            refused.append(unplaced(name, f"{reason}; rename the guest on {hosts} (virsh domrename)"))
        elif name in cluster.snapshot.instances and all(guest["mark"] for guest in copies.values()):
            cluster.progress.note(f"An earlier guest called {name} is left on {hosts}, unmanaged; remove it by hand.")
        elif len(guests) > 1 or name in cluster.snapshot.instances:
            refused.append(unplaced(name, f"different guests have this name; rename one on {hosts} (virsh domrename)"))
        elif any(guest["state"] == "in_transit" for guest in copies.values()):
            refused.append(unplaced(name, "it is being moved; run the job again when that has ended"))
        elif len(running) > 1:
            refused.append(unplaced(name, f"it runs twice, on {hosts}; stop the wrong copy by hand now"))
        elif len(copies) > 1 and not running:
            refused.append(unplaced(name, f"it is defined on {hosts} and runs on none; undefine the wrong one"))
        else:
            host = running[0] if running else next(iter(copies))
            chosen[name] = host, copies[host]
    return chosen, refused


def _unusable_name(name: str) -> str | None:
    try:
        return None if values.name(name, "its name") == name else "its name begins or ends with a space"
    except InputError as error:
        return error.problem.partition(";")[0]


def _taken_over(cluster: Cluster) -> list[str]:
    """Another inventory's instances pass to this one only by name."""
    foreign = [
        name
        for name, record in cluster.snapshot.instances.items()
        if name in cluster.declared.requests and record["inventory"] not in (None, cluster.inventory)
    ]
    if unconfirmed := [name for name in foreign if name not in cluster.options.confirm]:
        raise shared_rules.claimed_twice(cluster, unconfirmed)
    return [
        name
        for name in foreign
        if name not in cluster.blockers and cluster.snapshot.instances[name]["host"] in cluster.seen
    ]
