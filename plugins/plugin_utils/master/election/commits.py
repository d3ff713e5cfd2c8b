"""Whether a master's commits can complete, when they wait for synchronous standbys."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from ....module_utils.services.protocol import CommitRule
from ....module_utils.voter.protocol import Listen
from ...words import counted
from . import last_seen
from .request import Steps
from .run import Run

_LOCAL_LEVELS = ("off", "local")
_LISTEN_SECONDS = 13  # an idle standby replies every 10 s


def may_acknowledge(rule: CommitRule, name: str) -> bool:
    return name in rule["names"] or "*" in rule["names"]


def spelt(rule: CommitRule) -> str:
    return f"synchronous_standby_names = '{rule['setting']}'"


def _waiting_rule(run: Run, host: str) -> CommitRule | None:
    own = run.statuses[host].replication
    return rule if own and (rule := own["rule"]) and rule["level"] not in _LOCAL_LEVELS else None


def confirm_standbys(run: Run, master: str) -> Steps[None]:
    """A master counts a dead standby as connected for a minute. If commits may rest on such a one, it listens."""
    own, rule = run.statuses[master].replication, _waiting_rule(run, master)
    if not own or not rule or blocked(run, master):
        return
    statuses = [run.statuses[host] for host in run.answering() if host != master]
    alive = [its.replication["name"] for its in statuses if its.replication and its.connected]
    alive += last_seen.other_standbys(run, master, last_seen.known_servers(run))
    if not (own["quiet"] or _shortage(rule, alive) or Counter(own["awaited"]) - Counter(alive)):
        return
    order: Listen = {"op": "listen", "seconds": _LISTEN_SECONDS}
    replies = yield from run.send(f"Listening for the standbys of {master}", {master: order})
    if (heard := replies.get(master, {}).get("heard")) is not None and _shortage(rule, heard):
        run.statuses[master] = run.statuses[master]._replace(replication={**own, "stalled": True})


def blocked(run: Run, master: str) -> str | None:
    """Why no commit completes on a master that serves."""
    own, rule = run.statuses[master].replication, _waiting_rule(run, master)
    if not own or not rule:
        return None
    standbys = list(own["standbys"])
    for host in run.answering() if rule["level"] == "remote_apply" else ():
        status = run.statuses[host]
        if status.replication and status.held_back and status.connected and status.replication["name"] in standbys:
            standbys.remove(status.replication["name"])
    stalled = f"they wait for a synchronous standby that is connected, but does not answer ({spelt(rule)})"
    return _shortage(rule, standbys) or (stalled if own["stalled"] else None)


def blocked_without(run: Run, master: str, followers: Collection[str]) -> str | None:
    """Why none would once these have gone. Standbys that are no voters stay."""
    own, rule = run.statuses[master].replication, _waiting_rule(run, master)
    if not own or not rule:
        return None
    leaving = [
        its.replication["name"] for host in followers if (its := run.statuses[host]).replication and its.connected
    ]
    return _shortage(rule, list((Counter(own["standbys"]) - Counter(leaving)).elements()))


def will_block(run: Run, candidate: str, followers: Collection[str]) -> str | None:
    """Why none would once the candidate leads these. One that holds its replay back turns to it only much later."""
    if not (rule := _waiting_rule(run, candidate)):
        return None
    statuses = [run.statuses[host] for host in followers]
    names = [its.replication["next_name"] for its in statuses if its.replication and not its.held_back]
    return _shortage(rule, names)


def tell_of_lost_rule(run: Run, candidate: str, master: str) -> None:
    own, old = run.statuses[candidate].replication, last_seen.known_servers(run).get(master)
    if own and not own["rule"] and old and old["rule"]:
        run.notes.append(
            f"Unlike {master}, {candidate} has no synchronous_standby_names, so its commits wait for nobody"
        )


def _shortage(rule: CommitRule, standbys: list[str]) -> str | None:
    matching = sum(may_acknowledge(rule, name) for name in standbys)
    if matching >= rule["count"]:
        return None
    unlisted = sorted({name for name in standbys if not may_acknowledge(rule, name)})
    hint = f"; it does not list the application_name {', '.join(unlisted)}" if unlisted else ""
    return f"{spelt(rule)} asks for {counted(rule['count'], 'synchronous standby')}, and has {matching}{hint}"
