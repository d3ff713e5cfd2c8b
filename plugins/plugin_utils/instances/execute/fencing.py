"""What a fence means for the cluster. Only a confirmed one makes a host down."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from pathlib import PurePath

from ....module_utils import sbd
from ....module_utils.encoding import decoded, encoded
from ....module_utils.errors import Refusal, present
from ...engine import fencing
from ...engine.attempts import by_watchdog, peers_of
from ...engine.job import Call, Job, Silence, ask
from ..cluster import Cluster
from ..observe import host_records


def has_switch(cluster: Cluster, host: str) -> bool:
    """Whether some agent can fence it, with no person."""
    return bool(cluster.hosts[host].fence)


def refuse_word_for_degraded(cluster: Cluster, host: str) -> None:
    if host in cluster.degraded and host in cluster.options.confirm_fenced:
        raise Refusal(
            f"{host} is named in quorate_confirm_fenced, but it is not off: it {cluster.why_unseen(host)}, and its"
            " guests may be running. Switch it off first"
        )


def fence(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    """A fence that fails leaves its host unknown, and fails the job."""
    progress, switched = cluster.progress, []
    for host in sorted(hosts):
        if host in cluster.options.confirm_fenced:
            _is_off(cluster, host, f"{host} counts as fenced on your word, quorate_confirm_fenced.")
        elif has_switch(cluster, host):
            switched.append(host)
        else:
            progress.problem(
                f"{host} is not fenced: its fence is manual. Switch it off, make sure that it stays off,"
                f" and run again with quorate_confirm_fenced={host}"
            )
    for host, outcome in (yield from _switch(cluster, switched, "off", only_validate=cluster.check)).items():
        if error := outcome.error:
            progress.problem(
                f"The fence of {host} failed, so it may still run its instances, and none is restarted: {error}."
                f" Fix the fence, or switch the host off by hand and run again with quorate_confirm_fenced={host}"
            )
            continue
        for note in outcome.attempts.notes(host):
            progress.note(note)
        if cluster.check:
            plan = outcome.attempts.plan()
            _is_off(cluster, host, f"{host} would be fenced{plan}; this check assumes that the fence would succeed.")
        else:
            progress.changed = True
            effect = by_watchdog(outcome.sbd["wait"]) if outcome.sbd else "its power is off"
            _is_off(cluster, host, f"{host} is fenced{_by(outcome)}: {effect}.")


def _by(outcome: fencing.Outcome) -> str:
    attempt = present(outcome.attempts.confirmed)
    return "" if attempt.is_only else f" by {attempt}"


def _is_off(cluster: Cluster, host: str, note: str) -> None:
    cluster.fenced.add(host)
    cluster.seen.pop(host, None)
    cluster.degraded.discard(host)
    host_records.set_state(cluster, host, "down")
    cluster.progress.note(note)


def require_switches(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    """Refuses the job unless the agents of these hosts are there, and switch power."""
    for host, outcome in (yield from _switch(cluster, hosts, "on", only_validate=True)).items():
        if error := outcome.error:
            raise Refusal(
                f"{host} cannot be switched on: {error}. Fix the fence, or switch it on by hand, and run again"
            )


def require_sbd_daemons(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    """A daemon may refuse to start on the message that fenced its host. The next fence would then confirm falsely."""
    seconds = cluster.options.observe_timeout
    calls = {
        host: Call(host, "_verify", {"requests": [encoded({"name": "sbd", "seconds": seconds})]}, deadline=seconds)
        for host in hosts
        if host in cluster.seen
        and any(PurePath(one.agent).name == sbd.AGENT for one in cluster.hosts[host].fence or ())
    }
    for host, reply in (yield from ask("look for SBD's daemon", calls)).items():
        outcome = {} if isinstance(reply, Silence) or "replies" not in reply else decoded(reply["replies"][0])
        if not outcome.get("sbd", {}).get("slots"):
            raise Refusal(
                f"No sbd is seen to run on {host}, so its fence would not stop it, and it takes nothing yet. Clear its"
                " slot with `sbd -d DISK message NAME clear` if that still holds off, start sbd there, and run again"
            )


def switch_on(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    for host in hosts:
        if host_records.record_of(cluster, host)["state"] == "down":
            host_records.set_state(cluster, host, "maintenance")
    for host, outcome in (yield from _switch(cluster, hosts, "on")).items():
        if error := outcome.error:
            cluster.progress.problem(f"{host} could not be switched on: {error}. Switch it on by hand, and run again")
        else:
            cluster.progress.changed = True
            for note in (*outcome.attempts.notes(host), f"{host} is switched on{_by(outcome)}."):
                cluster.progress.note(note)


def _switch(
    cluster: Cluster, hosts: Collection[str], state: fencing.State, only_validate: bool = False
) -> Job[dict[str, fencing.Outcome]]:
    cluster.progress.tried |= bool(hosts) and not only_validate
    return fencing.switch(
        {host: present(cluster.hosts[host].fence) for host in hosts},
        state,
        only_validate=only_validate,
        inventory=set(cluster.context.play.members("all")) if hosts else (),
        peers=partial(peers, cluster, victims=hosts),
        before_round=cluster.save,  # a run that has lost the lease switches nothing
    )


def peers(cluster: Cluster, victim: str, victims: Collection[str] = ()) -> list[str]:
    """The hosts that may run the victim's agent, best first: they answer, and would not go down with a victim."""
    doomed, snapshot = {victim, *victims}, cluster.snapshot
    guests = {name: record["addresses"] for name, record in snapshot.instances.items() if record["host"] in doomed}
    for host in doomed & snapshot.hosts.keys():
        guests.update(snapshot.hosts[host]["strangers"])
    addresses = {address for its in guests.values() for address in its}
    return [
        host
        for host in peers_of(victim, cluster.seen.keys() - doomed - guests.keys())
        if cluster.hosts[host].address not in addresses
    ]
