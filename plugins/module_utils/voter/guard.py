"""Keeps a host from serving after a boot, unless a majority asked since then names it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..errors import QuorateError, Refusal
from .record import Record
from .standing import Standing
from .voter import Voter

LOCK_SECONDS = 2

AskPeers = Callable[[], Mapping[str, Record]]


class Undecided(QuorateError):
    """The host may not serve now, but asking again later may change that."""


def admit(voter: Voter, ask_peers: AskPeers, start: bool) -> str:
    """Say why the service may run here, or raise. With `start`, also start it."""
    record = voter.store.read()
    if not start and record and record.permit == voter.boot:
        return f"{voter.host} was made the master in this boot"
    if voter.witness or (record and record.master != voter.host) or not record:
        return _admit_follower(voter, record, start)
    answers = ask_peers()
    with voter.store.locked(LOCK_SECONDS):
        # Read again: a job may have stopped this host while the peers were asked.
        record = voter.store.read() or record
        standing = Standing({**answers, voter.host: record})
        _judge(voter.host, standing)
        if not start:
            voter.store.write(record._replace(permit=voter.boot))
        elif fault := voter.serve(record).get("address_fault"):
            raise Undecided(f"{voter.host} serves, but has not taken the address: {fault}")
    return f"{voter.host} is the master: a majority names it in epoch {standing.newest.epoch}"


def _admit_follower(voter: Voter, record: Record | None, start: bool) -> str:
    if voter.witness or not voter.service.starts_as_follower():
        why = f"its record names {record.master or 'no master'}" if record else "it has no record"
        raise Refusal(f"{voter.host} may not serve: {why}")
    if start:
        with voter.store.locked(LOCK_SECONDS):
            voter.service.start_follower()
    return f"{voter.host} runs as a follower"


def _judge(host: str, standing: Standing) -> None:
    if standing.master != host:
        raise Refusal(
            f"{host} may not serve: {standing.master} replaced it in epoch {standing.newest.epoch}; run master_rejoin"
        )
    if standing.is_settled():
        return
    if standing.promises or standing.claimants != [host]:
        raise Undecided(f"{host} may not serve: a change of master is unfinished; run master_failover")
    backers = sorted(voter for voter, record in standing.records.items() if record.master == host)
    raise Undecided(
        f"{host} may not serve: of the voters {', '.join(standing.voters)}, it is named only by {', '.join(backers)}; "
        "start the others, or run master_failover"
    )
