"""The start of every job: find the ledger, take the lease, see each host, and settle what an earlier run left."""

from __future__ import annotations

from collections import defaultdict

from ...module_utils.errors import Refusal, present
from ...module_utils.providers.base import PROBED_KINDS
from ...module_utils.providers.needs import needs_of
from ..state.snapshot import Books
from . import calls, lease
from .cluster import Replies, Run, Turn
from .execute import executor, marks
from .observe import host_records, reconcile


def begin(run: Run) -> None:
    """Also after a pause, in which the run held no lease and anything may have happened."""
    run.fenced.clear()
    run.redefined.clear()
    run.surveyed = False
    run.identity = run.ledger.identity()
    first = (look, _check_stamps) if run.identity is None or not run.writes or run.job.rebuilds else ()
    second = (_found_ledger, lease.take, _claim) if run.writes else (_catch_up,)
    run.then(*first, *second, _probe_further, _take_stock, executor.recover, reconcile.reconcile, marks.disarm)


def look(run: Run) -> Turn:
    _load(run)
    return Turn("hosts", "look at every host", calls.requests(run, run.hosts), _absorb_all)


def _load(run: Run) -> None:
    run.books = Books(run.ledger if run.identity else None)
    run.probed |= _needs_to_probe(run)


def _absorb_all(run: Run, replies: Replies) -> None:
    calls.absorb(run, replies)
    if not run.sightings and not run.job.needs_no_host:
        name = min(run.silent)
        raise Refusal(f"No host answers ({name}: {run.silent[name]}); check the connection with `ansible -m ping`")


def _check_stamps(run: Run) -> None:
    """Without writing to any host. The ledger is read again, as another run may have made it meanwhile."""
    identity, cluster = run.ledger.identity(), run.ledger.cluster
    stamps = {name: seen.stamp for name, seen in sorted(run.sightings.items()) if seen.stamp}
    calls.refuse(
        [
            f"{name} belongs to cluster {stamp['cluster']}, not {cluster}; set quorate_cluster, or remove"
            f" stamp.json from {run.hosts[name].state_dir} and run quorate.cluster.adopt to hand the host over"
            for name, stamp in stamps.items()
            if stamp["cluster"] != cluster
        ]
    )
    odd = [
        name
        for name, stamp in stamps.items()
        if not identity or stamp["ledger"] != identity.id or stamp["token"]["number"] > identity.counter
    ]
    if run.job.rebuilds:
        run.job.before_lease(run)
    elif odd := [name for name in odd if not host_records.was_vouched_for(run, name)]:
        fault = "is not the one that stamped them, or is an old copy" if identity else "is missing or empty"
        raise Refusal(
            f"Hosts such as {odd[0]} are stamped, but the ledger {run.ledger.label} {fault}; point quorate_ledger at"
            " the right one, or run quorate.cluster.adopt to rebuild it from the hosts if it is lost"
        )


def _found_ledger(run: Run) -> None:
    highest = max((seen.stamp["token"]["number"] for seen in run.sightings.values() if seen.stamp), default=0)
    if run.identity is None:
        run.identity = run.ledger.create()
    if run.job.rebuilds:
        run.ledger.count_from(highest)


def _claim(run: Run) -> Turn:
    run.identity = present(run.ledger.identity())
    _load(run)
    requests = calls.requests(run, run.hosts, token=run.token)
    recorded = {str(record["token"]): record["token"] for record in run.books.hosts.values() if record["token"]}
    leaving = defaultdict(list)  # a source that this inventory lacks may be any of its hosts, renamed
    for step in run.books.steps.values():
        if step["action"] == "migrate":
            leaving[step["source"] if step["source"] in run.hosts else None].append(step["uuid"])
    for name, request in requests.items():
        request["known_tokens"] = [*run.identity.issued, *recorded.values(), *host_records.unheard_tokens(run, name)]
        request["adopt"] = run.job.rebuilds or host_records.was_vouched_for(run, name)
        request["settle"] = [*leaving[name], *leaving[None]]
    run.token_is_recorded = False
    return Turn("hosts", "claim and look at every host", requests, _absorb_claims)


def _absorb_claims(run: Run, replies: Replies) -> None:
    for name, reply in replies.items():
        if name in run.books.hosts and not (reply.get("observation") or reply.get("refused")):
            host_records.keep_unheard_tokens(run, name, reply.get("stamp"))
    _absorb_all(run, replies)


def _catch_up(run: Run) -> None:
    """A run without the lease has read the books before it looked, and another run may have gone on since."""
    identity, holding = run.ledger.identity(), run.ledger.lease()
    if identity and (holding or identity != run.identity):
        run.identity, run.books = identity, Books(run.ledger)
    if holding and not holding.expired:
        run.progress.note(f"Another run ({holding.holder.get('job')}) is at work, so this picture may be changing.")


def _probe_further(run: Run) -> Turn | None:
    """Hosts say whether they have a path only when asked, and a guest may need one that the ledger did not know."""
    needs = {need for seen in run.sightings.values() for guest in seen.guests.values() for need in guest["needs"]}
    if _probed(needs) <= run.probed:
        return None
    run.probed |= _probed(needs)
    requests = calls.requests(run, run.sightings)
    return Turn("hosts", "look for the files that guests need", requests, calls.absorb)


def _take_stock(run: Run) -> None:
    host_records.update(run)
    run.token_is_recorded = not run.silent
    run.surveyed = True
    if run.job.rebuilds:
        run.job.after_claim(run)


def _needs_to_probe(run: Run) -> set[str]:
    needs: set[str] = set()
    for record in run.books.instances.values():
        needs.update(record["facts"].get("needs", ()), record["keys"].get("needs", ()))
        if record["keys"].get("on_failure") == "recreate":
            needs.update(needs_of(run.declared.provider, record["keys"]))
    for name, request in run.declared.requests.items():
        keys = run.books.instances[name]["keys"] if name in run.books.instances else {"image": ""}
        if keys.get("image", request.get("image")) != request.get("image"):  # it is to be created, or rebuilt
            needs.update(needs_of(run.declared.provider, request))
        needs.update(request.get("needs", ()))
    unmanaged = (need for record in run.books.hosts.values() for need in record["observed"].get("offers", ()))
    return _probed({*needs, *unmanaged})


def _probed(needs: set[str]) -> set[str]:
    return {need for need in needs if need.startswith(PROBED_KINDS)}
