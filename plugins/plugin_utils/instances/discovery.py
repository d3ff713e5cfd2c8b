"""The start of every job: find the ledger, take the lease, see each host, and settle what an earlier run left."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from ...module_utils.errors import Refusal, present
from ...module_utils.host.request import Request
from ...module_utils.providers.base import PROBED_KINDS
from ..engine.job import Job, Silence
from ..state.owners import own_name
from ..state.records import is_recreated
from ..state.snapshot import Snapshot
from . import calls, lease, plan_page, selectors, specs
from .cluster import Cluster
from .execute import executor, marks
from .observe import damage, host_records, reconcile


def discover(cluster: Cluster, overtake: Collection[str] = (), needs_a_host: bool = True) -> Job[None]:
    """Also after a pause, in which the run held no lease and anything may have happened."""
    begin(cluster)
    if cluster.identity is None or not cluster.writes:
        yield from look(cluster, needs_a_host)
        refuse_other_ledgers(cluster)
    if cluster.writes:
        cluster.identity = cluster.identity or cluster.ledger.create()
        yield from lease.take(cluster, overtake)
        yield from claim(cluster, needs_a_host)
    else:
        catch_up(cluster)
    yield from record_hosts(cluster)
    yield from settle(cluster)


def begin(cluster: Cluster) -> None:
    cluster.save()  # the work of a job that this run has called before; the ledger is about to be read again
    cluster.fenced.clear()
    cluster.redefined.clear()
    cluster.is_discovered = False
    cluster.identity = cluster.ledger.identity()


def look(cluster: Cluster, needs_a_host: bool = True) -> Job[None]:
    """Without writing to any host."""
    load(cluster)
    yield from calls.observe(cluster, "look at every host", cluster.hosts)
    _require_an_answer(cluster, needs_a_host)
    calls.refuse(
        [
            f"{name} belongs to cluster {seen.stamp['cluster']}, not {cluster.ledger.cluster}; set quorate_cluster, or"
            f" remove stamp.json from {cluster.hosts[name].state_dir} and run quorate.cluster.adopt to hand it over"
            for name, seen in sorted(cluster.seen.items())
            if seen.stamp and seen.stamp["cluster"] != cluster.ledger.cluster
        ]
    )


def load(cluster: Cluster) -> None:
    cluster.snapshot = Snapshot(cluster.ledger if cluster.identity else None)
    cluster.probed |= _needs_to_probe(cluster)
    find_own_name(cluster)
    selectors.check(cluster)


def find_own_name(cluster: Cluster) -> None:
    name = own_name(cluster.inventory_names, cluster.snapshot.tables, cluster.declared.requests)
    cluster.holder = {**cluster.holder, "inventory": name}


def _require_an_answer(cluster: Cluster, needs_a_host: bool) -> None:
    if needs_a_host and not cluster.seen:
        name = min(cluster.degraded or cluster.silent)
        if cluster.degraded:
            raise Refusal(f"No host can be looked at: {name} {cluster.why_unseen(name)}")
        raise Refusal(f"No host answers ({name}: {cluster.silent[name]}); check the connection with `ansible -m ping`")


def refuse_other_ledgers(cluster: Cluster) -> None:
    """The ledger is read again, as another run may have made it meanwhile."""
    identity = cluster.ledger.identity()
    for name, seen in sorted(cluster.seen.items()):
        if not seen.stamp or host_records.was_vouched_for(cluster, name):
            continue
        if not identity or seen.stamp["ledger"] != identity.id or seen.stamp["token"]["number"] > identity.counter:
            fault = "is not the one that stamped them, or is an old copy" if identity else "is missing or empty"
            raise Refusal(
                f"Hosts such as {name} are stamped, but the ledger {cluster.ledger.label} {fault}; point quorate_ledger"
                " at the right one, or run quorate.cluster.adopt to rebuild it from the hosts if it is lost"
            )


def claim(cluster: Cluster, needs_a_host: bool = True, adopt: bool = False) -> Job[None]:
    """Write the run's token on each host, end the moves that an earlier run left going, and look."""
    identity = cluster.identity = present(cluster.ledger.identity())
    load(cluster)
    recorded = {str(record["token"]): record["token"] for record in cluster.snapshot.hosts.values() if record["token"]}
    leaving = defaultdict(list)  # a source that this inventory lacks may be any of its hosts, renamed
    for step in cluster.snapshot.steps.values():
        if step["action"] == "migrate":
            leaving[step["source"] if step["source"] in cluster.hosts else None].append(step["uuid"])
    requests = {
        name: request._replace(
            token=cluster.token,
            known_tokens=[*identity.issued, *recorded.values(), *host_records.unheard_tokens(cluster, name)],
            adopt=adopt or host_records.was_vouched_for(cluster, name),
            settle=[*leaving[name], *leaving[None]],
        )
        for name, request in calls.looks(cluster, cluster.hosts).items()
    }
    cluster.token_is_recorded = False
    replies = yield from _claim_when_idle(cluster, requests)
    for name, reply in replies.items():
        answer = None if isinstance(reply, Silence) else reply
        if name in cluster.snapshot.hosts and not (answer and (answer["observation"] or answer["refused"])):
            host_records.keep_unheard_tokens(cluster, name, answer["stamp"] if answer else None)
    calls.absorb(cluster, replies)
    _require_an_answer(cluster, needs_a_host)


def _claim_when_idle(cluster: Cluster, requests: Mapping[str, Request]) -> Job[calls.Replies]:
    """A host on which an earlier run's step still runs is asked again, for as long as a step may take."""
    ends_by = time.monotonic() + cluster.options.step_timeout
    replies = yield from calls.ask_agents(cluster, "claim and look at every host", requests)
    while time.monotonic() < ends_by:
        refusals = {host: reply["refused"] for host, reply in calls.answers(replies).items()}
        busy = {host: requests[host] for host, refusal in refusals.items() if refusal and refusal["cause"] == "busy"}
        if not busy:
            break
        replies |= yield from calls.ask_agents(cluster, "wait for an earlier run's step", busy)
    return replies


def catch_up(cluster: Cluster) -> None:
    """A run without the lease has read the ledger before it looked, and another run may have gone on since."""
    identity, holding = cluster.ledger.identity(), cluster.ledger.lease()
    if identity and (holding or identity != cluster.identity):
        cluster.identity = identity
        load(cluster)
    if holding and not holding.expired:
        cluster.progress.note(f"Another run ({holding.holder.get('job')}) is at work, so this picture may be changing.")


def record_hosts(cluster: Cluster) -> Job[None]:
    """A guest may need a file that the ledger did not know of, and hosts say whether they have one only when asked."""
    guests = (guest for seen in cluster.seen.values() for guest in seen.guests.values())
    needs = _probed([*(need for guest in guests for need in guest["needs"]), *_disks_to_attach(cluster)])
    if not needs <= cluster.probed:
        cluster.probed |= needs
        yield from calls.observe(cluster, "look for the files that guests need", list(cluster.seen))
    damage.add_stand_ins(cluster)
    host_records.update(cluster)
    cluster.token_is_recorded = not cluster.silent
    cluster.is_discovered = True


def _disks_to_attach(cluster: Cluster) -> Iterator[str]:
    """Only those: to open a disk that a guest uses would disturb the file server's locks."""
    for name, request in cluster.progress.asked.items():
        if record := cluster.snapshot.instances.get(name):
            yield from specs.compare(cluster, name, record, request).needs


def settle(cluster: Cluster) -> Job[None]:
    yield from executor.recover(cluster)
    reconcile.reconcile(cluster)
    yield from marks.switch_autostart_off(cluster)
    plan_page.keep_picture(cluster)


def _needs_to_probe(cluster: Cluster) -> set[str]:
    instances, provider = cluster.snapshot.instances, cluster.declared.provider
    needs = {need for record in cluster.snapshot.hosts.values() for need in record["observed"].get("offers", ())}
    for record in instances.values():
        needs.update(record["facts"].get("needs", ()), record["keys"].get("needs", ()))
        needs.update(provider.needs(record["keys"]) if is_recreated(record) else ())
    for name, request in cluster.declared.requests.items():
        image = request.get("image")
        is_to_be_built = name not in instances or instances[name]["keys"].get("image", image) != image
        needs.update(request.get("needs", ()), provider.needs(request) if is_to_be_built else ())
    return _probed(needs)


def _probed(needs: Iterable[str]) -> set[str]:
    return {need for need in needs if need.startswith(PROBED_KINDS)}
