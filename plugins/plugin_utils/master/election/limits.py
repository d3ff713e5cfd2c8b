"""Whether a server's limits, such as max_connections, are high enough to replay a master's log."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .run import Run, listed


def cannot_replay(run: Run, host: str) -> str | None:
    """A promotion would shut such a standby down, and so would resuming its replay."""
    own = run.statuses[host].replication
    short = _shortfall(own["limits"], own["needed_limits"]) if own else None
    return short and f"{host} cannot replay its log until it is restarted with {short}"


def could_not_replay(run: Run, candidate: str, followers: Collection[str]) -> str | None:
    """Why some of these could not, once the candidate leads them."""
    if not (leader := run.statuses[candidate].replication) or run.statuses[candidate].serving:
        return None
    causes = [
        f"{host} needs {short} " + ("in its settings" if run.statuses[host].serving else "and a restart")
        for host in sorted(followers)
        if (own := run.statuses[host].replication) and (short := _shortfall(own["limits"], leader["limits"]))
    ]
    return f"To replay what {candidate} writes, {'; '.join(causes)}" if causes else None


def _shortfall(own: Mapping[str, int], needed: Mapping[str, int]) -> str | None:
    short = [f"{name} = {least} (it has {own[name]})" for name, least in sorted(needed.items()) if own[name] < least]
    return listed(short) if short else None
