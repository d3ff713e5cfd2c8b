"""How a job ended: as data for the artifact, and as a summary to read."""

from __future__ import annotations

from typing import NamedTuple, TypedDict

from ....module_utils.voter.standing import Standing
from . import commits, limits
from .findings import MasterFinding, findings
from .guard_install import outdated_guards
from .membership import is_in_line
from .run import Run, listed
from .verdict import Verdict, verdict
from .voter_status import gap


class VoterFacts(TypedDict, total=False):
    """A silent voter has only a `state`, and one without a record no vote."""

    master: str | None
    epoch: int
    promised: int
    state: str
    position: list[float] | None


class Facts(TypedDict):
    complete: bool
    changed: bool
    reason: str | None
    master: str | None
    epoch: int | None
    candidate: str | None
    verdict: Verdict
    voters: dict[str, VoterFacts]
    notes: list[str]
    findings: list[MasterFinding]


class Report(NamedTuple):
    facts: Facts
    summary: str
    problems: list[str]


def report(run: Run) -> Report:
    standing = Standing(run.records) if run.records else None
    voters = list(standing.newest.voters) if standing else sorted(run.request.members)
    master = standing.master if standing else None
    notes, found = [*run.notes, *_notes(run, voters, master)], findings(run)
    problems = [_sentence(fault) for fault in run.faults]
    facts: Facts = {
        "complete": not run.faults,
        "changed": run.changed,
        "reason": " ".join(problems) or None,
        "master": master,
        "epoch": standing.newest.epoch if standing else None,
        "candidate": run.chosen,
        "verdict": verdict({host: run.records[host].answer() for host in run.voting()}, voters),
        "voters": {host: _voter(run, host) for host in sorted({*voters, *run.request.members})},
        "notes": notes,
        "findings": found,
    }
    heading = ["NOT DONE", *problems, *_untouched(run)] if run.faults else [run.headline]
    lines = [f'Master "{run.request.name}": {heading[0]}', *(f"  {line}" for line in heading[1:])]
    lines += [f"  - {action}" for action in run.actions]
    lines += ["", *_table(run, facts["voters"], master)]
    if run.request.kind == "check":
        lines += [""] * bool(found) + [f"  Finding {one['kind']}: {one['message']}. {one['mend']}" for one in found]
    lines += [""] * bool(notes) + [f"  Note: {_sentence(note)}" for note in notes]
    return Report(facts, "\n".join(lines), problems)


def _untouched(run: Run) -> list[str]:
    if run.changed or run.request.kind == "check":
        return []
    doubt = f", unless the fence cut the power of {listed(run.unconfirmed)} all the same" if run.unconfirmed else ""
    if holders := sorted(host for host, record in run.records.items() if set(run.unspent) & set(record.promises)):
        return [f"Only a promise was made, which stays open on {listed(holders)}{doubt}."]
    return [f"Nothing was changed{doubt}."]


def _voter(run: Run, host: str) -> VoterFacts:
    if host not in run.answering():
        return {"state": "degraded" if host in run.degraded else "silent"}
    status, record = run.statuses[host], run.records.get(host)
    facts: VoterFacts = {"state": _state(run, host), "position": list(status.position) if status.position else None}
    return {**record.answer(), **facts} if record else facts


def _state(run: Run, host: str) -> str:
    status = run.statuses[host]
    if status.serving:
        return "serving"
    if run.request.member(host).witness:
        return "witness"
    if status.unfit or not status.running:
        return "unfit" if status.unfit else "stopped"
    if not status.replicates:
        return "standing by"
    if not status.follows:
        return "not following"
    return f"follows {status.follows}" + ("" if status.is_following(status.follows) else ", cut off")


def _table(run: Run, voters: dict[str, VoterFacts], master: str | None) -> list[str]:
    """After a change, the positions are from before it, and would mislead."""
    positions = {host: run.statuses[host].position for host in run.answering() if run.statuses[host].position}
    if run.changed and not run.request.check_mode:
        positions = {}
    front = positions.get(master or "") or max(filter(None, positions.values()), default=None)
    rows = [["voter", "votes for", "epoch", "state", *(["position", "lag"] if positions else [])]]
    for host, voter in voters.items():
        epoch = str(voter.get("epoch", "-"))
        if voter.get("promised") != voter.get("epoch"):
            epoch += f" (promised {voter['promised']})"
        rows.append([host, voter.get("master") or "-", epoch, voter["state"]])
        if (position := positions.get(host)) and front:
            lag = gap(position, front, run.request.unit) if position < front else "0"
            rows[-1] += [f"timeline {position[0]}, {position[1]:,}" if position[0] else f"{position[1]:,}", lag]
    widths = [max(len(row[column]) for row in rows if column < len(row)) for column in range(len(rows[0]))]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _notes(run: Run, voters: list[str], master: str | None) -> list[str]:
    if not master:
        return []
    notes = []
    if voters != sorted(run.request.members):
        notes.append(f"The recorded voters are {listed(voters)}, unlike the group quorate_voters; run master_init")
    settled = master in run.serving()
    if settled and run.request.kind != "check" and (cause := commits.blocked(run, master)):
        fix = "Bring a standby back; or change that setting, and run master_check"
        notes.append(f"Commits on {master} do not complete: {cause}. {fix}")
    for host in voters:
        rejoin = f"run master_rejoin -e quorate_target={host}"
        if host not in run.answering():
            notes += [f"{run.absence(host)}; once it is back, {rejoin}"] * settled
            continue
        status = run.statuses[host]
        if host not in run.records:
            notes.append(f"No vote: {run.absence(host)}" + ("" if status.fault else f"; {rejoin}"))
        elif settled and not is_in_line(run, host, master):
            notes.append(f"{host} is not in line with {master}; {rejoin}")
        causes = (status.unfit, status.unwritable, status.warning, status.address_fault)
        notes += [f"On {host}, {cause}" for cause in causes if cause]
        if cause := limits.cannot_replay(run, host):
            notes.append(cause)
        elif status.held_back:
            notes.append(f"On {host}, replay is {status.held_back}")
    if run.request.kind == "check" and (outdated := outdated_guards(run, set(run.voting()) & set(run.request.members))):
        notes.append(f"The guard is missing or out of date on {listed(outdated)}; run master_init")
    return notes


def _sentence(text: str) -> str:
    """No full stop after a variable's value or a path, which people copy."""
    last = text.rpartition(" ")[2]
    return text if text.endswith(".") or "=" in last or "/" in last else f"{text}."
