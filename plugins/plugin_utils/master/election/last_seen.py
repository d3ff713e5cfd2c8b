"""Leaves the master's position and its rule for commits with the voters, and finds the newest that they keep."""

from __future__ import annotations

from collections import Counter

from ....module_utils.services.protocol import HeldSlot
from ....module_utils.voter.protocol import Kept, LastSeen, Remember, SeenServer
from ....module_utils.voter.standing import Standing
from .request import Steps
from .run import Run
from .voter_status import VoterStatus, position_of


def newest(run: Run) -> Kept | None:
    """One of a later epoch than any record's is left from before the records were removed and written anew."""
    epoch = max((record.epoch for record in run.records.values()), default=0)
    kept = [its for status in run.statuses.values() if (its := status.last_seen) and its["seen"]["epoch"] <= epoch]
    return max(
        kept, key=lambda its: (its["seen"]["epoch"], position_of(its["seen"]["position"]), -its["age"]), default=None
    )


def leave(run: Run) -> Steps[None]:
    """Every job ends with this, also one that was refused."""
    if run.request.check_mode or not (seen := _seen(run)):
        return
    order: Remember = {"op": "remember", "seen": seen}
    replies = yield from run.send(f"Leaving the position of {seen['master']}", dict.fromkeys(run.voting(), order))
    for host, reply in sorted(replies.items()):
        if cause := reply.get("failed") or reply.get("refused"):
            run.notes.append(f"{host} could not keep the master's position, by which a failover judges loss: {cause}")


def _seen(run: Run) -> LastSeen | None:
    if not (master := run.serving_master()):
        return None
    status = run.statuses[master]
    if status.unfit or not status.position:
        return None
    standing, kept = Standing(run.records), newest(run)
    earlier = kept["seen"] if kept else None
    servers = known_servers(run)
    since = status.position
    if earlier and earlier["master"] == master and earlier["rule_since"][0] == since[0]:
        rules = [its[master]["rule"] for its in (earlier["servers"], servers) if master in its]
        since = earlier["rule_since"] if len(rules) == 2 and rules[0] == rules[1] else since
    return {
        "master": master,
        "epoch": standing.newest.epoch,
        "position": status.position,
        "rule_since": since,
        "servers": servers,
        "others": other_standbys(run, master, servers),
        "slots": other_slots(run, master),
    }


def known_servers(run: Run) -> dict[str, SeenServer]:
    """The voters as they are now; a silent one as it was last seen."""
    kept, voters = newest(run), Standing(run.records).voters if run.records else ()
    servers = {host: its for host, its in kept["seen"]["servers"].items() if host in voters} if kept else {}
    return {**servers, **{host: its for host in run.answering() if (its := _server(run.statuses[host]))}}


def other_slots(run: Run, master: str) -> list[HeldSlot]:
    used = {status.slots["own"] for status in run.statuses.values() if status.slots}
    held = run.statuses[master].slots
    return [slot for slot in held["others"] if slot["name"] not in used] if held else []


def _server(status: VoterStatus) -> SeenServer | None:
    if not (own := status.replication):
        return None
    return {"name": own["name"], "rule": own["rule"], "started": own["started"] if own["streamed"] else None}


def other_standbys(run: Run, master: str, servers: dict[str, SeenServer]) -> list[str]:
    """Names need not be unique, so each voter accounts for one standby of its name."""
    own = run.statuses[master].replication
    voters = Counter(its["name"] for host, its in servers.items() if host != master)
    return sorted((Counter(own["standbys"] if own else ()) - voters).elements())
