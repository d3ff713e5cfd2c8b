"""Whether a run may go on: a majority, and no master that is merely out of the controller's sight."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils.errors import Refusal
from ....module_utils.voter.protocol import Reach
from ....module_utils.voter.standing import Standing
from .request import Steps
from .run import Run, listed


def require_master(run: Run) -> str:
    """The recorded master, if enough voters answer."""
    if not run.records:
        causes = "; ".join(run.absence(host) for host in sorted(run.request.members))
        fix = "Bring the voters back" if run.silent else "Run master_init, or check quorate_master.name"
        raise Refusal(f"No majority: no voter has a vote for this master: {causes}. {fix}")
    require_quorum(run, run.standing, run.voting())
    if not run.standing.master:
        raise Refusal("No master is recorded, because master_init did not finish; run it again")
    return run.standing.master


def require_quorum(run: Run, standing: Standing, present: Collection[str]) -> list[str]:
    """Returns the voters that an override of the quorum must fence."""
    if standing.is_majority(present):
        return []
    missing = [host for host in standing.voters if host not in present]
    can_override = run.request.kind == "failover" and standing.is_half(present) and set(missing) <= set(run.silent)
    if can_override and run.request.override_quorum:
        return missing
    voters = next(voters for voters in standing.lists if 2 * len(set(voters) & set(present)) <= len(voters))
    fix = "Bring more voters back"
    if can_override:
        fix += f", or add -e quorate_override_quorum=true, which fences {listed(missing)}"
    elif run.request.override_quorum:
        fix += "; even an override needs half of them, and the others silent"
    if not set(missing) & set(run.silent):
        fix = "With most records lost, remove the rest, and take the master over again with master_init"
    raise Refusal(
        f"No majority: {len(set(voters) & set(present))} of the {len(voters)} recorded voters can vote, and "
        f"{len(voters) // 2 + 1} are needed: {'; '.join(map(run.absence, missing))}. {fix}"
    )


def require_writers(run: Run, candidate: str) -> list[str]:
    """Like `require_quorum`, for a job that is about to vote. A voter that cannot write promises nothing."""
    for host in run.voting():
        if cause := run.statuses[host].unwritable:
            run.degrade(host, cause)
    if candidate in run.silent:
        raise Refusal(f"{run.absence(candidate)}, and this job needs it; fix that, and run again")
    return require_quorum(run, run.standing, run.voting())


def require_no_rival(run: Run, master: str) -> None:
    """For the jobs that stop nobody."""
    if rivals := [host for host in run.standing.claimants if host != master]:
        raise Refusal(
            f"A dispute: {master} is the recorded master, but a change to {listed(rivals)} is unfinished; "
            "run master_failover, which settles it"
        )


def require_seen(run: Run, hosts: Collection[str]) -> None:
    """A server that cannot be looked at may well serve its clients."""
    for host in hosts:
        if host in run.answering() and (status := run.statuses[host]).may_serve_unseen:
            state = "takes connections" if status.serving else "may be serving"
            raise Refusal(
                f"{host} {state}, but cannot be looked at, so it was left alone: {status.unfit}. "
                f"Fix that; or, to replace it as it is, run master_failover -e quorate_confirm={host}"
            )


def require_serving(run: Run, master: str) -> None:
    require_seen(run, [master])
    if master not in run.serving():
        state = run.absence(master) if master in run.silent else f"{master} does not serve"
        unfit = run.statuses[master].unfit if master in run.statuses else None
        raise Refusal(f"The master {state}{f' ({unfit})' if unfit else ''}; run master_failover")


def require_alone(run: Run, master: str) -> None:
    if others := [host for host in run.serving() if host != master]:
        raise Refusal(
            f"A dispute: the voters name {master}, but it is not alone in serving. "
            f"Stop {listed(others)} with master_rejoin -e quorate_target={','.join(others)}"
        )


def require_unreached(run: Run) -> Steps[list[str]]:
    """A silent master that a peer reaches is alive, and may serve its clients. Returns those that all tried in vain."""
    request = run.request
    lost = [host for host in run.standing.claimants if host in run.silent and not run.has_answered(host)]
    if set(lost) <= set(request.unreached) or run.holder():
        return []
    endpoints = [(request.member(host).address, port) for host in lost for port in request.member(host).ports]
    if request.address and not any(status.has_address for status in run.statuses.values()):
        endpoints += [(request.address.partition("/")[0], port) for port in {port for _host, port in endpoints}]
    order: Reach = {"op": "reach", "endpoints": endpoints, "silent": lost}
    replies = yield from run.ask(f"Asking who still reaches {listed(lost)}", dict.fromkeys(run.answering(), order))
    # A firewall may refuse in the name of a host that is off, so the user's word outweighs a closed port.
    vouched_for = set(lost) <= set(request.confirmed_fenced)
    reached = {
        host: found
        for host, reply in replies.items()
        if (found := reply.get("open", []) + ([] if vouched_for else reply.get("closed", [])))
    }
    if reached:
        evidence = ", ".join(f"{host} at {found[0]}" for host, found in sorted(reached.items()))
        raise Refusal(
            f"The master {listed(lost)} is silent to the controller, but its peers still reach it ({evidence}). "
            "Fix the controller's way to it; or, if it must go, switch it off and run again"
        )
    could_not_try = ["failed" in reply or bool(reply.get("unknown")) for reply in replies.values()]
    if request.is_unattended and all(could_not_try):
        raise Refusal(f"No voter can tell whether it reaches {listed(lost)}; set quorate_voter.address to an address")
    for host, reply in sorted(replies.items()):
        if reply.get("unknown"):
            run.notes.append(f"{host} cannot look up {reply['unknown'][0]}; set quorate_voter.address")
    return [] if any(could_not_try) else lost
