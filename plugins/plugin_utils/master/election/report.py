"""How a job ended: as data for the artifact, and as a summary to read."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....module_utils.voter.standing import Standing
from .guard_install import outdated_guards
from .membership import is_in_line
from .run import Run, listed
from .verdict import verdict
from .voter_status import gap


class Report(NamedTuple):
    facts: dict[str, Any]
    summary: str


def report(run: Run) -> Report:
    standing = Standing(run.records) if run.records else None
    voters = list(standing.newest.voters) if standing else sorted(run.job.members)
    master = standing.master if standing else None
    notes = [*run.notes, *_notes(run, voters, master)]
    facts: dict[str, Any] = {
        "complete": not run.faults,
        "changed": run.changed,
        "reason": " ".join(map(_sentence, run.faults)) or None,
        "master": master,
        "epoch": standing.newest.epoch if standing else None,
        "candidate": run.chosen,
        "verdict": verdict({host: run.records[host].answer() for host in run.voting()}, voters),
        "voters": {host: _voter(run, host) for host in sorted({*voters, *run.job.members})},
        "notes": notes,
    }
    untouched = [] if run.changed or run.job.kind == "check" else ["Nothing was changed."]
    heading = ["NOT DONE", *map(_sentence, run.faults), *untouched] if run.faults else [run.headline]
    lines = [f'Master "{run.job.name}": {heading[0]}', *(f"  {line}" for line in heading[1:])]
    lines += [f"  - {deed}" for deed in run.deeds]
    lines += ["", *_table(run, facts["voters"], master)]
    lines += [""] * bool(notes) + [f"  Note: {_sentence(note)}" for note in notes]
    return Report(facts, "\n".join(lines))


def _voter(run: Run, host: str) -> dict[str, Any]:
    if host not in run.answering():
        return {"state": "silent"}
    sight, record = run.sights[host], run.records.get(host)
    vote = record.answer() if record else {}
    return {**vote, "state": _state(run, host), "position": sight.position and list(sight.position)}


def _state(run: Run, host: str) -> str:
    sight = run.sights[host]
    if sight.serving:
        return "serving"
    if run.job.member(host).witness:
        return "witness"
    if sight.unfit or not sight.running:
        return "unfit" if sight.unfit else "stopped"
    if not sight.replicates:
        return "standing by"
    if not sight.follows:
        return "not following"
    return f"follows {sight.follows}" + ("" if sight.connected else ", cut off")


def _table(run: Run, voters: dict[str, dict[str, Any]], master: str | None) -> list[str]:
    """After a change, the positions are from before it, and would mislead."""
    positions = {host: run.sights[host].position for host in run.answering() if run.sights[host].position}
    if run.changed and not run.job.check_mode:
        positions = {}
    front = positions.get(master or "") or max(filter(None, positions.values()), default=None)
    rows = [["voter", "votes for", "epoch", "state", *(["position", "lag"] if positions else [])]]
    for host, voter in voters.items():
        epoch = str(voter.get("epoch", "-"))
        if voter.get("promised") != voter.get("epoch"):
            epoch += f" (promised {voter['promised']})"
        rows.append([host, voter.get("master") or "-", epoch, voter["state"]])
        if (position := positions.get(host)) and front:
            lag = gap(position, front, run.job.unit) if position < front else "0"
            rows[-1] += [f"timeline {position[0]}, {position[1]:,}" if position[0] else f"{position[1]:,}", lag]
    widths = [max(len(row[column]) for row in rows if column < len(row)) for column in range(len(rows[0]))]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _notes(run: Run, voters: list[str], master: str | None) -> list[str]:
    if not master:
        return []
    notes = []
    if voters != sorted(run.job.members):
        notes.append(f"The recorded voters are {listed(voters)}, unlike the group quorate_voters; run master_init")
    settled = master in run.serving()
    for host in voters:
        rejoin = f"run master_rejoin -e quorate_target={host}"
        if host not in run.answering():
            notes += [f"{run.absence(host)}; once it is back, {rejoin}"] * settled
            continue
        sight = run.sights[host]
        if host not in run.records:
            notes.append(f"No vote: {run.absence(host)}" + ("" if sight.fault else f"; {rejoin}"))
        elif settled and not is_in_line(run, host, master):
            notes.append(f"{host} is not in line with {master}; {rejoin}")
        notes += [f"On {host}, {cause}" for cause in (sight.unfit, sight.warning, sight.address_fault) if cause]
    if run.job.kind == "check" and (outdated := outdated_guards(run, set(run.voting()) & set(run.job.members))):
        notes.append(f"The guard is missing or out of date on {listed(outdated)}; run master_init")
    return notes


def _sentence(text: str) -> str:
    """No full stop after a variable's value or a path, which people copy."""
    last = text.rpartition(" ")[2]
    return text if text.endswith(".") or "=" in last or "/" in last else f"{text}."
