"""Carries open steps to their end, turn by turn, as the rulings say."""

from __future__ import annotations

import time
from collections import defaultdict
from functools import partial

from ...state.records import Record, facts_of, is_restartable
from ...words import listed
from .. import calls
from ..cluster import Replies, Run, Turn
from ..observe.reconcile import all_copies
from ..progress import Failure
from . import journal
from .recovery import DONE, LOOKS, OPEN, SOURCE, TARGET, Action, Attempt, Ruling, Side, rule

MAX_HOSTS_TRIED = 4
LOOK_PAUSE_SECONDS = 2
LOCK_TRIES_A_ROUND = 8
_VERBS = {"mark": "recording its policy", "rearm": "switching its autostart back on", "send": "moving it"}

Attempts = dict[str, Attempt]


def recover(run: Run) -> None:
    """Settle what earlier runs left open, as far as their hosts answer or are fenced."""
    if run.writes:
        run.then(partial(settle, {name: Attempt(fresh=False) for name in run.books.steps}, False))
    else:
        _foresee(run)


def settle(attempts: Attempts, own: bool, run: Run) -> Turn | None:
    """`own` steps are those of this run's plan."""
    due: dict[str, list[tuple[str, Action]]] = defaultdict(list)
    copies = all_copies(run)
    for name, attempt in list(attempts.items()):
        step = _found_by_name(run, run.books.steps[name])
        ruling = _ruling(run, step, attempt, copies.get(step["uuid"], {}))
        if action := next((action for action in ruling.actions if action not in attempt.tried), None):
            due[journal.host_of(step, action[0])].append((name, action))
        else:
            _conclude(run, step, ruling.outcome, attempts.pop(name), own)
    if not due:
        return None
    run.then(partial(settle, attempts, own))
    return _turn(run, attempts, due)


def _ruling(run: Run, step: Record, attempt: Attempt, copies: dict[str, Record]) -> Ruling:
    def side(host: str) -> Side:
        if host in run.fenced:
            return Side("fenced")
        return Side("seen", copies.get(host)) if host in run.sightings else Side("silent")

    if journal.may_be_in_anothers_hook(run, step):
        return Ruling(OPEN)
    ends = journal.host_of(step, SOURCE), journal.host_of(step, TARGET)
    elsewhere = any(guest["state"] == "running" and host not in ends for host, guest in copies.items())
    source = side(ends[0]) if step["source"] else Side("seen")
    return rule(step, source, side(ends[1]), attempt, elsewhere)


def _found_by_name(run: Run, step: Record) -> Record:
    """The user's create hook may have given the guest a UUID of its own, and have it autostart."""
    name, sighting = step["instance"], run.sightings.get(step["target"])
    if step["hooked"] and sighting:
        unmarked = (guest for guest in sighting.guests.values() if guest["name"] == name and not guest["mark"])
        if guest := sighting.guests.get(step["uuid"]) or next(unmarked, None):
            restartable = is_restartable({**step["after"], "facts": facts_of(guest)})
            run.books.amend("steps", name, uuid=guest["uuid"], autostart=guest["autostart"] and not restartable)
    return run.books.steps[name]


def _turn(run: Run, attempts: Attempts, due: dict[str, list[tuple[str, Action]]]) -> Turn:
    every = [(name, op) for listed_here in due.values() for name, (_side, op) in listed_here]
    needing = [
        run.books.steps[name]["uuid"] for name, op in every if journal.needs_definition(run.books.steps[name], op)
    ]
    definitions = run.books.definitions(run.ledger, needing)
    for name, op in every:
        if op == "arrive":
            run.books.amend("steps", name, arriving=True)
    if any(op in LOOKS[1:] or attempts[name].locked for name, op in every):
        time.sleep(LOOK_PAUSE_SECONDS)
    orders = {}
    for host, listed_here in due.items():
        listed_here.sort(key=lambda entry: (entry[1][1] in LOOKS, entry[1][1]))  # a host runs like orders side by side
        orders[host] = [
            journal.order_for(run, step := run.books.steps[name], side, op, definitions.get(step["uuid"]))
            for name, (side, op) in listed_here
            if op not in LOOKS
        ]
    title = listed({op for _name, op in every})
    return Turn("hosts", title, calls.with_orders(run, orders), partial(_absorb, attempts, dict(due)))


def _absorb(attempts: Attempts, due: dict[str, list[tuple[str, Action]]], run: Run, replies: Replies) -> None:
    locked = {}
    for host, listed_here in due.items():
        errors = calls.errors(replies[host], sum(op not in LOOKS for _name, (_side, op) in listed_here))
        for index, (name, action) in enumerate(listed_here):
            attempts[name].tried[action] = errors[index] if index < len(errors) else None
        for (name, action), result in zip(listed_here, replies[host].get("results", ()), strict=False):
            details, attempt = result["details"], attempts[name]
            if kept := details.get("kept_disks"):
                run.progress.note(f"Disks of {name} that this collection did not make stay on {host}: {listed(kept)}.")
            for note in details.get("notes", ()):
                run.progress.note(note)
            attempt.final |= bool(details.get("final"))
            attempt.locked = bool(details.get("locked")) and _seconds_left_for_locks(run) > 0
            if attempt.locked:
                del attempt.tried[action]
                attempt.final = False
                locked[name] = host
        run.progress.changed |= None in errors
    if locked:
        _wait_for_locks(run, locked)
    calls.absorb(run, replies)


def _seconds_left_for_locks(run: Run) -> float:
    run.locks_end_by = run.locks_end_by or time.time() + run.options.step_timeout
    return run.locks_end_by - time.time()


def _wait_for_locks(run: Run, targets: dict[str, str]) -> None:
    dead, left = {run.books.steps[name]["source"] for name in targets}, max(0, _seconds_left_for_locks(run))
    run.say(
        f"Waiting for the file server to free the locks of {listed(dead)} on the disks of {listed(targets)};"
        f" at most {left:.0f} s more"
    )
    run.hosts_ahead.update(targets.values())
    run.turns_ahead = LOCK_TRIES_A_ROUND


def _conclude(run: Run, step: Record, outcome: str, attempt: Attempt, own: bool) -> None:
    if outcome != OPEN:
        (journal.close_done if outcome == DONE else journal.close_undone)(run, step)
    if outcome == DONE and step["cargo"]:
        _track_old_disks(run, step, released=attempt.worked((SOURCE, "release")))
    name, progress = step["instance"], run.progress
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
        progress.waves[-1].append({key: step[key] for key in journal.PLANNED_KEYS})
    if outcome == DONE and (not errors or _is_as_asked(run, step)):
        progress.failures.pop(name, None)
        for error in errors:
            progress.note(f"The {step['action']} of {name} is done, though {error}.")
        return
    failure = progress.failures.setdefault(name, Failure())
    failure.errors += errors or [f"its {step['action']} on {journal.host_of(step, TARGET)} did not come about"]
    failure.shunned.add(journal.host_of(step, TARGET))
    failure.tries += 1
    failure.final = not _is_worth_another_host(step, outcome, attempt) or failure.tries >= MAX_HOSTS_TRIED


def _track_old_disks(run: Run, step: Record, released: bool) -> None:
    """After a fault the source's copy may be the only sound one, so it stays. No move back would overwrite it."""
    name = step["instance"]
    hosts = {*run.books.instances[name].get("old_disks_on", ())} - {step["target"]}
    if not released:
        hosts.add(step["source"])
        run.progress.note(
            f"The old disks of {name} stay on {step['source']}, as its move did not end cleanly; remove them by hand"
            " once you have seen that it is well."
        )
    run.books.amend("instances", name, old_disks_on=sorted(hosts))


def _is_as_asked(run: Run, step: Record) -> bool:
    guest = run.guest(step["target"], step["uuid"])
    return guest is not None and guest["mark"] == step["mark"] and (guest["state"] == "running") == step["start"]


def _is_worth_another_host(step: Record, outcome: str, attempt: Attempt) -> bool:
    """A move that fails at its source, or does not converge, would only cost the guest as much again."""
    moves = step["action"] in ("create", "restart", "migrate") and not attempt.final
    return moves and outcome not in (DONE, OPEN) and all(side == TARGET for side, _op in attempt.errors)


def _foresee(run: Run) -> None:
    """A run that changes nothing plans for the cluster as settling would leave it."""
    copies = all_copies(run)
    for step in list(run.books.steps.values()):
        looked = Attempt(fresh=False, tried={(TARGET, LOOKS[0]): None})
        outcome = _ruling(run, step, looked, copies.get(step["uuid"], {})).outcome
        if outcome == OPEN:
            continue
        loser = step[SOURCE if outcome == DONE else TARGET]
        guest = run.guest(loser, step["uuid"])
        if step["action"] == "migrate" and guest and guest["state"] == "stopped":
            del run.sightings[loser].guests[step["uuid"]]
        (journal.close_done if outcome == DONE else journal.close_undone)(run, step)
        run.progress.changed |= run.job.writes
        run.progress.note(f"A {step['action']} of {step['instance']} is open; the next job that acts settles it first.")
