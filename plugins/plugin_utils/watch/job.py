"""The job `watch`: installs, updates or removes the watcher's service on each controller."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils.encoding import decoded, encoded
from ...module_utils.errors import Refusal
from ...module_utils.watch.agent import Outcome, Request
from ..config import checks, table
from ..config.identity import awx_job
from ..config.variables import Variables
from ..engine.job import Call, Context, Job, Reply, Silence, ask
from ..engine.result import Result
from ..state.connect import locate
from ..words import counted, listed
from .identity import cluster_hosts, identity_of
from .request import read_request

JOB = "watch"


def run(context: Context) -> Job[Result]:
    requests = _read_requests(context)
    calls = {host: Call(host, "_watch", {"request": encoded(request)}) for host, request in requests.items()}
    replies = yield from ask("Trying the service's settings, and installing it", calls)
    outcomes = {host: _outcome(reply) for host, reply in replies.items()}
    problems = [f"{host}: {outcome['error']}" for host, outcome in outcomes.items() if "error" in outcome]
    changed = sum(bool(outcome.get("change")) for outcome in outcomes.values())
    headline = f"{JOB}: {counted(changed, 'service')} {'would change' if context.check else 'changed'}"
    lines = [line for host, one in outcomes.items() for line in _lines(host, requests[host], one, context.check)]
    return Result(
        JOB,
        not problems,
        bool(changed),
        [headline + (f", and {counted(len(problems), 'controller')} failed" if problems else ""), *lines],
        "; ".join(problems) or None,
        problems=problems,
        details={"watchers": {host: _public(outcome) for host, outcome in outcomes.items()}},
    )


def _read_requests(context: Context) -> dict[str, Request]:
    play = context.play
    named = play.members(table.WATCHERS_GROUP) or ["localhost"]
    watchers = {host: play.variables_of(host) for host in named if play.has(host)}
    if not watchers:
        raise Refusal(f"the play leaves out {listed(named)}; run it on them")
    hosts = cluster_hosts(play)
    checks.check_names({**hosts, **watchers}, JOB, context.warn)
    cluster, identity = next(iter(hosts.values())), identity_of(hosts)
    requests = {}
    for host, variables in watchers.items():
        is_local = str(variables.get("ansible_connection", play.transport.connection)).rpartition(".")[2] == "local"
        # Set beside the cluster's other variables, it is not localhost's own.
        requests[host] = read_request(
            variables if table.WATCH.is_set(variables) else cluster, cluster, identity, is_local
        )
        if requests[host]["present"]:
            _check_place(host, is_local, cluster)
    return requests


def _check_place(host: str, is_local: bool, cluster: Variables) -> None:
    if is_local and awx_job(cluster):
        raise Refusal(f"AWX throws this machine away after the job; put a lasting one in {table.WATCHERS_GROUP}")
    if not is_local and cluster.members(table.HOSTS_GROUP) and (ledger := locate(cluster)).on_controller(cluster):
        raise Refusal(
            f"the watcher on {host} cannot reach the ledger {ledger} on this machine; "
            "move it to host:/path or to etcd with quorate.cluster.ledger_copy"
        )


def _outcome(reply: Reply) -> Outcome:
    if isinstance(reply, Silence):
        return {"error": f"no answer ({reply.reason})"}
    return {"error": str(reply.get("msg"))} if reply.get("failed") else decoded(reply["outcome"])


def _public(outcome: Outcome) -> Mapping[str, object]:
    return {key: outcome.get(key) for key in ("unit", "user", "change", "status", "error")}


def _lines(host: str, request: Request, outcome: Outcome, check: bool) -> Iterator[str]:
    if "error" in outcome:
        yield f"  {host}: {outcome['error']}"
        return
    change, settings = outcome["change"], request["settings"]
    unchanged = "is up to date" if request["present"] else "is not installed"
    yield f"  {host}: {outcome['unit']} " + (f"{'would be' if check else 'was'} {change}" if change else unchanged)
    if not request["present"]:
        return
    runs = "heal --check, and so acts on nothing," if settings["check"] else "heal"
    verb = "runs" if "status" in outcome else "would run"
    yield f"    It {verb} {runs} as {outcome['user']}, in {settings['folder']}, on {', '.join(settings['inventory'])}"
    faults = {name: fault for name, fault in outcome["logins"].items() if fault}
    reached = len(outcome["logins"]) - len(faults)
    yield f"    With its settings, a trial logged in to {reached} of {counted(len(outcome['logins']), 'host')}"
    yield from (f"      {name}: {fault}" for name, fault in list(faults.items())[:8])
    if "status" in outcome:
        yield f"    It is active, has read its inventory, and says: {outcome['status']}"
        yield f"    Its log: {outcome['journal']}"
