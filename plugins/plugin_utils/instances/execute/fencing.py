"""What a fence means for the cluster. Only a confirmed one makes a host down."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils.errors import Refusal, present
from ....module_utils.fence import MANUAL
from ...engine import fencing
from ...engine.job import Job
from ..cluster import Cluster
from ..observe import host_records


def has_switch(cluster: Cluster, host: str) -> bool:
    fence = cluster.hosts[host].fence
    return fence is not None and fence["agent"] != MANUAL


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
    for host, error in (yield from _switch(cluster, switched, "validate" if cluster.check else "off")).items():
        if error:
            progress.problem(
                f"The fence of {host} failed, so it may still run its instances, and none is restarted: {error}."
                f" Fix the fence, or switch the host off by hand and run again with quorate_confirm_fenced={host}"
            )
        elif cluster.check:
            _is_off(cluster, host, f"{host} would be fenced; this check assumes that the fence would succeed.")
        else:
            progress.changed = True
            _is_off(cluster, host, f"{host} is fenced: its power is off.")


def _is_off(cluster: Cluster, host: str, note: str) -> None:
    cluster.fenced.add(host)
    cluster.seen.pop(host, None)
    cluster.degraded.discard(host)
    host_records.set_state(cluster, host, "down")
    cluster.progress.note(note)


def require_switches(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    """Refuses the job unless the agents of these hosts are there, and switch power."""
    for host, error in (yield from _switch(cluster, hosts, "validate")).items():
        if error:
            raise Refusal(
                f"{host} cannot be switched on: {error}. Fix the fence, or switch it on by hand, and run again"
            )


def switch_on(cluster: Cluster, hosts: Collection[str]) -> Job[None]:
    for host in hosts:
        if host_records.record_of(cluster, host)["state"] == "down":
            host_records.set_state(cluster, host, "maintenance")
    for host, error in (yield from _switch(cluster, hosts, "on")).items():
        if error:
            cluster.progress.problem(f"{host} could not be switched on: {error}. Switch it on by hand, and run again")
        else:
            cluster.progress.changed = True
            cluster.progress.note(f"{host} is switched on.")


def _switch(cluster: Cluster, hosts: Collection[str], state: fencing.State) -> Job[dict[str, str | None]]:
    if hosts:
        cluster.progress.tried |= state in ("off", "on")
        cluster.save()  # a run that has lost the lease switches nothing
    return (yield from fencing.switch({host: present(cluster.hosts[host].fence) for host in hosts}, state))
