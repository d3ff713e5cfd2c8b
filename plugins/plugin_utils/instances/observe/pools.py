"""Which hosts really have a shared pool. A folder with nothing mounted on it looks well to its own host."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from ....module_utils.host.protocol import PoolReport
from ...state.records import KeptPool

Reports = Mapping[str, Mapping[str, PoolReport]]  # by host and pool, as are the next two
Kept = Mapping[str, Mapping[str, KeptPool]]
Reasons = Mapping[str, Mapping[str, str]]


def lacking(now: Reports, earlier: Kept, used: Collection[str]) -> Reasons:
    """By host and pool, why it does not have a pool that it should.

    `earlier` is what `to_keep` gave in the last job, of silent hosts too. `used` are the pools that instances lie in.
    """
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted({name for reports in now.values() for name in reports}):
        reports = {host: pools[name] for host, pools in now.items() if name in pools}
        before = {host: pools[name] for host, pools in earlier.items() if name in pools}
        sound = {host: report for host, report in reports.items() if not report["fault"]}
        for host, report in reports.items():
            if report["fault"] and (report["declared"] or sound or name in used):
                found[host][name] = report["fault"]
        for host, reason in _impostors(sound, before, silent=before.keys() - now.keys()).items():
            found[host][name] = reason
    return dict(found)


def _impostors(
    sound: Mapping[str, PoolReport], before: Mapping[str, KeptPool], silent: Collection[str]
) -> dict[str, str]:
    """Those whose folder lies on a disk of their own, and is not the one that the others see."""
    own = {host: report for host, report in sound.items() if report["identity"]}
    before = {host: one for host, one in before.items() if host not in sound or one["folder"] == sound[host]["folder"]}
    witnesses: list[PoolReport | KeptPool] = [*sound.values(), *(before[host] for host in silent)]
    if served := {one["inode"] for one in witnesses if not one["identity"]}:
        # The file server may be one of the hosts. Its clients see the folder's own inode.
        strays = [host for host, report in own.items() if report["inode"] not in served]
        return {host: f"nothing is mounted at {own[host]['folder']}, as it is on other hosts" for host in strays}
    found = {
        host: f"nothing is mounted at {report['folder']}, as it was at an earlier job"
        for host, report in own.items()
        if host in before and not before[host]["identity"]
    }
    real = _real_identity(witnesses, {one["identity"] for one in before.values()})
    for host, report in own.items():
        if report["identity"] != real:
            found.setdefault(host, f"{report['folder']} is its own, and not the one that other hosts have")
    return found


def _real_identity(witnesses: list[PoolReport | KeptPool], trusted: Collection[str | None]) -> str | None:
    """The one that earlier jobs saw, else that most hosts see, else the only one with something in it."""
    alike = defaultdict(list)
    for witness in witnesses:
        alike[witness["identity"]].append(witness)
    scores = {
        identity: (identity in trusted, len(some), not all(one.get("empty") for one in some))
        for identity, some in alike.items()
    }
    best = [identity for identity, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def to_keep(now: Reports, earlier: Kept, lacks: Reasons) -> dict[str, dict[str, KeptPool]]:
    """For each host that answers, its pools as it last really had them."""
    had = {
        host: {name: report for name, report in reports.items() if not (report["fault"] or name in lacks.get(host, ()))}
        for host, reports in now.items()
    }
    clocks: dict[str, int] = defaultdict(int)  # of one server, so any host's reading holds for all
    for reports in had.values():
        for name, report in reports.items():
            clocks[name] = max(clocks[name], report["clock"])
    return {
        host: {
            **{name: kept for name, kept in earlier.get(host, {}).items() if name in now[host]},
            **{name: _kept(report, clocks[name]) for name, report in reports.items()},
        }
        for host, reports in had.items()
    }


def _kept(report: PoolReport, clock: int) -> KeptPool:
    return {"folder": report["folder"], "identity": report["identity"], "inode": report["inode"], "clock": clock}
