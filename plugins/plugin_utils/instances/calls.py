"""Requests to the agent on each host, and what a run learns from its replies."""

from __future__ import annotations

import base64
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ...module_utils.errors import Refusal
from ...module_utils.host.protocol import AgentReply, Order, OrderResult
from ...module_utils.host.request import SETTLE_SECONDS, Request
from ..engine.job import Call, Job, Reply, Silence, ask
from ..words import listed
from .cluster import Cluster, HostObservation

Replies = dict[str, AgentReply | Silence]


def looks(cluster: Cluster, hosts: Iterable[str]) -> dict[str, Request]:
    """Requests that change nothing. Others are made from these."""
    digests, probe = defaultdict(list), sorted(cluster.probed)
    for name, record in cluster.snapshot.instances.items():
        if record["digest"] and name not in cluster.snapshot.damaged_definitions:
            digests[record["host"]].append(record["digest"])
    return {
        name: Request(
            name=name,
            state_dir=cluster.hosts[name].state_dir,
            provider=cluster.declared.provider_name,
            settings=cluster.hosts[name].settings,
            cluster=cluster.ledger.cluster,
            ledger=cluster.identity.id if cluster.identity else None,
            probe=probe,
            known_digests=digests[name],
            timeout=cluster.options.step_timeout,
            observe_timeout=cluster.options.observe_timeout,
            parallel=cluster.options.max_parallel,
        )
        for name in sorted(hosts)
    }


def ask_agents(
    cluster: Cluster, title: str, requests: Mapping[str, Request], ahead: Collection[str] = (), patience: float = 0
) -> Job[Replies]:
    """The ledger is written first, so a step is on record before it is taken."""
    if not requests:
        return {}
    cluster.save()
    # The space keeps Ansible from reading the text as a mapping.
    texts = {host: " " + json.dumps(request._asdict()) for host, request in requests.items()}
    module = cluster.declared.provider.MODULE
    calls = {
        host: Call(host, module, {"request": text}, patience=patience, deadline=_deadline(requests[host]))
        for host, text in texts.items()
    }
    return {host: _decoded(reply) for host, reply in (yield from ask(title, calls, ahead)).items()}


def _deadline(request: Request) -> float | None:
    """Orders go only to a host whose agent has just answered, and it keeps their deadlines itself."""
    return None if request.orders else request.look_seconds + SETTLE_SECONDS * bool(request.settle)


def _decoded(reply: Reply) -> AgentReply | Silence:
    if isinstance(reply, Silence):
        return reply
    if "reply" not in reply:
        return Silence(str(reply.get("msg", "no answer")), degraded=True)
    return json.loads(base64.b64decode(reply["reply"]))


def answers(replies: Replies) -> dict[str, AgentReply]:
    return {host: reply for host, reply in replies.items() if not isinstance(reply, Silence)}


def observe(cluster: Cluster, title: str, hosts: Iterable[str]) -> Job[None]:
    absorb(cluster, (yield from ask_agents(cluster, title, looks(cluster, hosts))))


def give_orders(
    cluster: Cluster, title: str, orders: Mapping[str, list[Order]], ahead: Collection[str] = ()
) -> Job[dict[str, list[OrderResult]]]:
    """Returns a result for each order. The hosts are observed afterwards, also one that is given none."""
    requests = {
        host: request._replace(token=cluster.token, boot=cluster.seen[host].boot, orders=orders[host])
        for host, request in looks(cluster, orders).items()
    }
    replies = yield from ask_agents(cluster, title, requests, ahead)
    results = {host: _results(reply, len(orders[host])) for host, reply in replies.items()}
    for host, its_results in results.items():
        cluster.progress.changed |= bool(its_results) and isinstance(replies[host], Silence)  # nothing says it did not
        for order, result in zip(orders[host], its_results, strict=True):
            _take_note(cluster, host, order, result)
    absorb(cluster, replies)
    return results


def _results(reply: AgentReply | Silence, count: int) -> list[OrderResult]:
    if isinstance(reply, Silence):
        return [{"ok": False, "error": f"the host stopped answering ({reply.reason})", "details": {}}] * count
    return reply["results"]


def _take_note(cluster: Cluster, host: str, order: Order, result: OrderResult) -> None:
    progress = cluster.progress
    progress.tried = True
    progress.changed |= result["ok"]
    if kept := result["details"].get("kept_disks"):
        progress.note(f"Disks of {order['name']} that this collection did not make stay on {host}: {listed(kept)}.")
    for note in result["details"].get("notes", ()):
        progress.note(note)


def first_error(results: Iterable[OrderResult]) -> str | None:
    return next((result["error"] for result in results if not result["ok"]), None)


def absorb(cluster: Cluster, replies: Replies) -> None:
    """A refusal is not silence: it ends the run."""
    for host, reply in replies.items():
        if isinstance(reply, Silence) or not (observation := reply["observation"]):
            _lose_sight_of(cluster, host, reply)
            continue
        cluster.silent.pop(host, None)
        cluster.degraded.discard(host)
        cluster.seen[host] = HostObservation(
            boot=reply["boot"],
            stamp=reply["stamp"],
            facts=observation["host"],
            left_disk_gb=observation["left_disk_gb"],
            guests={guest["uuid"]: guest for guest in observation["guests"]},
            pools=observation.get("pools", {}),
            addresses=observation.get("addresses", []),
            free=observation.get("free", {}),
            unreadable=observation.get("unreadable", {}),
            local_folder=observation.get("local_folder"),
            image_folder=observation.get("image_folder"),
        )
    refuse([refusal["message"] for reply in answers(replies).values() if (refusal := reply["refused"])])


def _lose_sight_of(cluster: Cluster, host: str, reply: AgentReply | Silence) -> None:
    silence = reply if isinstance(reply, Silence) else Silence(reply["error"] or "it refused", degraded=True)
    is_news = host not in cluster.silent and (isinstance(reply, Silence) or not reply["refused"])
    cluster.seen.pop(host, None)
    cluster.silent[host] = silence.reason
    (cluster.degraded.add if silence.degraded else cluster.degraded.discard)(host)
    if is_news:
        cluster.context.say(f"{host} {cluster.why_unseen(host)}")


def refuse(messages: list[str]) -> None:
    if messages:
        others = f" ({len(messages) - 1} more of the hosts refused too)" if len(messages) > 1 else ""
        raise Refusal(messages[0] + others)
