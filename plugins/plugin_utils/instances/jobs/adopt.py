"""Takes hosts and the guests on them into the ledger, with no restart."""

from __future__ import annotations

from collections import defaultdict

from ....module_utils import values
from ....module_utils.errors import InputError, Refusal
from ... import fleet as fleets
from ...config.variables import Variables
from ...state.records import MEASURED, Record, facts_of, new_instance, policy_of
from ...words import counted, listed
from .. import shared_rules
from ..cluster import Run, Stage
from ..execute import marks
from ..observe import host_records, rebuilding, reconcile, view
from ..progress import empty_plan, step_in_place, unplaced, with_unplaced
from .base import Job, known

# Nobody has said that a local disk may be copied from host to host.
LOCAL_DISK_POLICY = {"on_drain": "stop", "sticky": True}


class Adopt(Job):
    name = "adopt"
    declares = True
    rebuilds = True

    def __init__(self, variables: Variables) -> None:
        self._found: dict[str, tuple[str, Record]] = {}
        self._new_hosts: list[str] = []

    def stages(self) -> list[Stage]:
        """What it takes in may have left a definition on another host."""
        return [*super().stages(), reconcile.reconcile, marks.disarm]

    def before_lease(self, run: Run) -> None:
        off = {name for name, record in run.books.hosts.items() if record["state"] == "down"}
        unseen = sorted(run.silent.keys() - off - set(run.options.confirm_fenced))
        if unseen:
            raise Refusal(
                f"No answer from {listed(unseen)} ({run.silent[unseen[0]]}), which may hold the newest copy of a guest;"
                f" bring it back, or switch it off and run again with quorate_confirm_fenced={','.join(unseen)}"
            )
        self._new_hosts = sorted(run.sightings.keys() - run.books.hosts.keys())

    def after_claim(self, run: Run) -> None:
        new_hosts = self._new_hosts
        self.before_lease(run)
        for name in run.silent.keys() & set(run.options.confirm_fenced):
            run.fenced.add(name)
            host_records.set_state(run, name, "down")
        if new_hosts:
            run.progress.changed = True
            run.progress.note(f"New to the ledger: {counted(len(new_hosts), 'host')} ({listed(new_hosts)}).")
        rebuilding.read_marks(run)

    def plan(self, run: Run) -> Record:
        shared_rules.check(run)
        shared_rules.check_group_quotas(run)
        self._found, refused = _choose(run, _strangers(run))
        asked = {name: guest for name, (_host, guest) in self._found.items() if name in run.declared.requests}
        requests = {name: {**facts_of(guest), **run.declared.requests[name]} for name, guest in asked.items()}
        fleets.read_requests(requests, fleets.read(view.as_it_is(run)), "quorate_instances")
        _note_differences(run, asked)
        wave = [step_in_place("update", name, host) for name, (host, _guest) in self._found.items()]
        wave += [step_in_place("update", name, run.books.instances[name]["host"]) for name in _taken_over(run)]
        wave = [step for step in wave if step["instance"] not in run.progress.failures]
        return with_unplaced({**empty_plan(), "waves": [wave] if wave else []}, refused)

    def accept(self, run: Run) -> None:
        shared_rules.record(run)

    def accepting_changes(self, run: Run) -> bool:
        return not shared_rules.are_recorded(run)

    def newcomer(self, run: Run, step: Record) -> Record:
        host, guest = self._found[step["instance"]]
        request = run.declared.requests.get(step["instance"])
        record = new_instance(guest["uuid"], host, None if request is None else run.inventory)
        keys = {**(LOCAL_DISK_POLICY if guest["storage"] == "local" else {}), **policy_of(request or {})}
        return {**record, "state": guest["state"], "seen": guest["state"], "keys": keys, "facts": facts_of(guest)}

    def record_after(self, run: Run, step: Record, record: Record) -> Record:
        return {**record, "inventory": run.inventory} if step["instance"] in run.declared.requests else record


def _note_differences(run: Run, guests: dict[str, Record]) -> None:
    for name, guest in guests.items():
        request = run.declared.requests[name]
        for key in MEASURED:
            if request.get(key, guest[key]) != guest[key]:
                run.progress.note(
                    f"{name} has {key} {guest[key]}, but the inventory asks for {request[key]}; mend the inventory"
                    " before you run place, unless you mean that change."
                )


def _strangers(run: Run) -> dict[str, dict[str, dict[str, Record]]]:
    """By name, UUID and host."""
    taken = {record["uuid"] for record in (*run.books.instances.values(), *run.books.steps.values())}
    taken.update(uuid for record in run.books.hosts.values() for uuid in record["stale"])
    target, names = set(run.options.target), set(run.books.instances)
    found: dict[str, dict[str, dict[str, Record]]] = defaultdict(dict)
    for uuid, copies in reconcile.all_copies(run).items():
        name = next(iter(copies.values()))["name"]
        names.add(name)
        if uuid not in taken and (not target or name in target or target & copies.keys()):
            found[name][uuid] = copies
    known(run.options.target, "quorate_target", "host or guest", {*run.hosts, *names})
    return dict(sorted(found.items()))


def _choose(
    run: Run, strangers: dict[str, dict[str, dict[str, Record]]]
) -> tuple[dict[str, tuple[str, Record]], list[Record]]:
    chosen, refused = {}, []
    for name, guests in strangers.items():
        copies = next(iter(guests.values()))
        hosts = listed(host for some in guests.values() for host in some)
        running = [host for host, guest in copies.items() if guest["state"] == "running"]
        if reason := _unusable_name(name):
            refused.append(unplaced(name, f"{reason}; rename the guest on {hosts} (virsh domrename)"))
        elif name in run.books.instances and all(guest["mark"] for guest in copies.values()):
            run.progress.note(f"An earlier guest called {name} is left on {hosts}, unmanaged; remove it by hand.")
        elif len(guests) > 1 or name in run.books.instances:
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


def _taken_over(run: Run) -> list[str]:
    """Another inventory's instances pass to this one only by name."""
    foreign = [
        name
        for name, record in run.books.instances.items()
        if name in run.declared.requests and record["inventory"] not in (None, run.inventory)
    ]
    if unconfirmed := [name for name in foreign if name not in run.options.confirm]:
        raise shared_rules.claimed_twice(run, unconfirmed)
    return [name for name in foreign if name not in run.troubles and run.books.instances[name]["host"] in run.sightings]
