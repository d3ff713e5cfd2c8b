"""Carries open steps to their end, round by round, as `recovery.decide` says."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection
from itertools import zip_longest

from ....module_utils.host.protocol import Order, OrderResult
from ...engine.job import Job
from ...state.records import StepRecord, facts_of, is_restartable
from ...state.waiting import has_ended
from ...words import abridged, listed
from .. import calls
from ..cluster import Cluster
from ..observe import states
from ..observe.reconcile import Copies, all_copies
from ..progress import Failure
from . import journal, orders
from .recovery import DONE, LOOKS, OPEN, SOURCE, TARGET, Action, Attempt, Decision, Side, decide

MAX_HOSTS_TRIED = 4
LOOK_PAUSE_SECONDS = 2
_VERBS = {"mark": "recording its policy", "rearm": "switching its autostart back on", "send": "moving it"}
_VERBS |= {"copy_disks": "copying its disks", "switch_disks": "switching to the copies", "discard": "cleaning up"}

Attempts = dict[str, Attempt]
Due = dict[str, list[tuple[str, Action]]]  # by host, each instance with what is to be tried


def recover(cluster: Cluster) -> Job[None]:
    """Settle what earlier runs left open, as far as their hosts answer or are fenced."""
    if cluster.writes:
        yield from settle(cluster, {name: Attempt(fresh=False) for name in cluster.snapshot.steps})
    else:
        _foresee(cluster)


def settle(cluster: Cluster, attempts: Attempts, own: bool = False, hosts_ahead: Collection[str] = ()) -> Job[None]:
    """`own` steps are those of this run's plan."""
    while due := _conclude_or_go_on(cluster, attempts, own):
        if any(op in LOOKS[1:] or attempts[name].locked for some in due.values() for name, (_side, op) in some):
            time.sleep(LOOK_PAUSE_SECONDS)
        results = yield from calls.give_orders(cluster, _title(due), _orders(cluster, due), hosts_ahead)
        for host, some in due.items():
            for (name, action), result in zip_longest(some, results[host]):  # a look has no result
                _take_result(cluster, attempts[name], action, result)
        if locked := [name for name, attempt in attempts.items() if attempt.locked]:
            dead = {journal.host_of(cluster.snapshot.steps[name], SOURCE) for name in locked}
            cluster.context.say(
                f"Waiting for the file server to free the locks of {listed(dead)} on the disks of {listed(locked)};"
                f" at most {_seconds_left_for_locks(cluster):.0f} s more"
            )


def _conclude_or_go_on(cluster: Cluster, attempts: Attempts, own: bool) -> Due:
    due: Due = defaultdict(list)
    copies = all_copies(cluster)
    for name, attempt in list(attempts.items()):
        step = _found_by_name(cluster, cluster.snapshot.steps[name])
        attempt.was_down |= _is_down_in_mid_move(step, attempt, copies.get(step["uuid"], {}))
        decision = _decision(cluster, step, attempt, copies.get(step["uuid"], {}))
        if action := next((action for action in decision.actions if action not in attempt.tried), None):
            due[journal.host_of(step, action[0])].append((name, action))
        else:
            _conclude(cluster, step, decision.outcome, attempts.pop(name), own)
    for some in due.values():
        some.sort(key=lambda entry: (entry[1][1] in LOOKS, entry[1][1]))  # a host runs like orders side by side
    return due


def _is_down_in_mid_move(step: StepRecord, attempt: Attempt, copies: Copies) -> bool:
    """A live move leaves nothing on its source, and its target's last observation is older than its end."""
    is_known = (TARGET, LOOKS[0]) in attempt.tried or (attempt.worked((SOURCE, "send")) and step["source"] in copies)
    is_down = all(guest["state"] == "stopped" for guest in copies.values())
    return step["action"] == "migrate" and step["start"] and is_known and is_down


def _decision(cluster: Cluster, step: StepRecord, attempt: Attempt, copies: Copies) -> Decision:
    def side(host: str) -> Side:
        if host in cluster.fenced:
            return Side("fenced")
        return Side("seen", copies.get(host)) if host in cluster.seen else Side("silent")

    if journal.may_be_in_anothers_hook(cluster, step):
        return Decision(OPEN)
    ends = journal.host_of(step, SOURCE), journal.host_of(step, TARGET)
    elsewhere = any(guest["state"] == "running" and host not in ends for host, guest in copies.items())
    source = side(ends[0]) if step["source"] else Side("seen")
    return decide(step, source, side(ends[1]), attempt, elsewhere)


def _found_by_name(cluster: Cluster, step: StepRecord) -> StepRecord:
    """The user's create hook may have given the guest a UUID of its own, and have it autostart."""
    name, seen = step["instance"], cluster.seen.get(step["target"] or "")
    if step["hooked"] and seen:
        unmarked = (guest for guest in seen.guests.values() if guest["name"] == name and not guest["mark"])
        if guest := seen.guests.get(step["uuid"]) or next(unmarked, None):
            autostart = guest["autostart"] and not is_restartable({**step["after"], "facts": facts_of(guest)})
            cluster.snapshot.steps.put(name, {**step, "uuid": guest["uuid"], "autostart": autostart})
    return cluster.snapshot.steps[name]


def _title(due: Due) -> str:
    names = defaultdict(list)
    for some in due.values():
        for name, (_side, op) in some:
            names["move" if op == "send" else op].append(name)
    return "; ".join(f"{op} {abridged(sorted(some))}" for op, some in names.items())


def _orders(cluster: Cluster, due: Due) -> dict[str, list[Order]]:
    steps, every = cluster.snapshot.steps, [(name, op) for some in due.values() for name, (_side, op) in some]
    needing = {name: steps[name]["after"] for name, op in every if orders.needs_definition(steps[name], op)}
    definitions = cluster.snapshot.definitions(cluster.ledger, needing)
    for name, op in every:
        if op in ("arrive", "switch_disks"):
            steps.put(name, {**steps[name], "arriving": True})
    return {
        host: [
            orders.order_for(cluster, steps[name], side, op, definitions.get(name))
            for name, (side, op) in some
            if op not in LOOKS
        ]
        for host, some in due.items()
    }


def _take_result(cluster: Cluster, attempt: Attempt, action: Action, result: OrderResult | None) -> None:
    attempt.locked = bool(result and result["details"].get("locked") and _seconds_left_for_locks(cluster))
    if not attempt.locked:
        attempt.tried[action] = result["error"] if result else None
        attempt.final |= bool(result and result["details"].get("final"))


def _seconds_left_for_locks(cluster: Cluster) -> float:
    progress = cluster.progress
    progress.locks_end_by = progress.locks_end_by or time.time() + cluster.options.step_timeout
    return max(0, progress.locks_end_by - time.time())


def _conclude(cluster: Cluster, step: StepRecord, outcome: str, attempt: Attempt, own: bool) -> None:
    if outcome != OPEN:
        (journal.close_done if outcome == DONE else journal.close_undone)(cluster, step)
    if outcome == DONE and step["cargo"]:
        _track_old_disks(cluster, step, released=attempt.worked((SOURCE, "release")))
    name, progress = step["instance"], cluster.progress
    _tell_side_effects(cluster, step, outcome, attempt)
    errors = [
        error if attempt.final else f"{_VERBS.get(op, op)} failed on {journal.host_of(step, side)}: {error}"
        for (side, op), error in attempt.errors.items()
    ]
    if not own:
        if outcome != OPEN:
            progress.changed = True
            ended = "finished" if outcome == DONE else "undone"
            progress.note("; ".join([f"An earlier run's {step['action']} of {name} is now {ended}", *errors]) + ".")
        return
    if outcome == DONE:
        progress.waves[-1].append(journal.as_planned(step))
    if outcome == DONE and (not errors or _is_as_asked(cluster, step)):
        progress.failures.pop(name, None)
        for error in errors:
            progress.note(f"The {step['action']} of {name} is done, though {error}.")
        return
    failure = progress.failures.setdefault(name, Failure())
    failure.errors += errors or [_why_not_done(cluster, step)]
    failure.failed_on.add(journal.host_of(step, TARGET))
    failure.tries += 1
    failure.final = not _is_worth_another_host(step, outcome, attempt) or failure.tries >= MAX_HOSTS_TRIED


def _why_not_done(cluster: Cluster, step: StepRecord) -> str:
    text = f"its {step['action']} on {journal.host_of(step, TARGET)} did not come about"
    return f"{text}: it {states.state_of(cluster, step['after']).words}" if step["action"] == "start" else text


def _tell_side_effects(cluster: Cluster, step: StepRecord, outcome: str, attempt: Attempt) -> None:
    name, guest = (
        step["instance"],
        cluster.guest(journal.host_of(step, TARGET if outcome == DONE else SOURCE), step["uuid"]),
    )
    if guest and attempt.was_down and guest["state"] == "running":
        cluster.progress.booted_anew.add(name)
    if guest and attempt.autostarted and not guest["autostart"]:
        cluster.progress.autostart_off.add(name)


def _track_old_disks(cluster: Cluster, step: StepRecord, released: bool) -> None:
    """After a fault the source's copy may be the only sound one, so it stays. No move back would overwrite it."""
    name = step["instance"]
    hosts = {*cluster.snapshot.instances[name].get("old_disks_on", ())} - {journal.host_of(step, TARGET)}
    if not released:
        hosts.add(journal.host_of(step, SOURCE))
        cluster.progress.note(
            f"The old disks of {name} stay on {step['source']}, as its move did not end cleanly; remove them by hand"
            " once you have seen that it is well."
        )
    cluster.snapshot.instances.put(name, {**cluster.snapshot.instances[name], "old_disks_on": sorted(hosts)})


def _is_as_asked(cluster: Cluster, step: StepRecord) -> bool:
    guest = cluster.guest(step["target"], step["uuid"])
    return guest is not None and guest["mark"] == step["mark"] and (guest["state"] == "running") == step["start"]


def _is_worth_another_host(step: StepRecord, outcome: str, attempt: Attempt) -> bool:
    """A move that fails at its source, or does not converge, would only cost the guest as much again."""
    moves = step["action"] in ("create", "restart", "migrate") and not attempt.final
    return moves and outcome not in (DONE, OPEN) and all(side == TARGET for side, _op in attempt.errors)


def _foresee(cluster: Cluster) -> None:
    """A run that changes nothing plans for the cluster as settling would leave it."""
    copies = all_copies(cluster)
    if not cluster.acts:
        _find_steps_in_progress(cluster)
    for step in [step for name, step in cluster.snapshot.steps.items() if name not in cluster.in_progress]:
        looked = Attempt(fresh=False, tried={(TARGET, LOOKS[0]): None})
        outcome = _decision(cluster, step, looked, copies.get(step["uuid"], {})).outcome
        if outcome == OPEN:
            continue
        loser = journal.host_of(step, SOURCE if outcome == DONE else TARGET)
        guest = cluster.guest(loser, step["uuid"])
        if step["action"] == "migrate" and guest and guest["state"] == "stopped":
            del cluster.seen[loser].guests[step["uuid"]]
        (journal.close_done if outcome == DONE else journal.close_undone)(cluster, step)
        cluster.progress.changed |= cluster.acts
        cluster.unsettled.add(step["instance"])
        cluster.progress.note(
            f"A {step['action']} of {step['instance']} is open; the next job that acts settles it first."
        )


def _find_steps_in_progress(cluster: Cluster) -> None:
    """A step is healthy while the run that wrote it holds the lease, and its hosts answer."""
    lease = cluster.ledger.lease()
    token = lease.token["number"] if lease and not (lease.expired or has_ended(lease.holder)) else None
    cluster.in_progress = {
        name
        for name, step in cluster.snapshot.steps.items()
        if step["mark"]["token"] == token and {step["source"], step["target"]} <= {None, *cluster.seen}
    }
