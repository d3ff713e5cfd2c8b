"""Times the drawing of the status page, and the writing of the status after one move, for large fleets."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ansible.plugins.loader import init_plugin_loader

from support.checkout import COLLECTIONS
from support.invented import seeded_fleet


def seconds(work, *arguments, **options):
    started = time.process_time()
    work(*arguments, **options)
    return time.process_time() - started


def measure(hosts, folder):
    from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
    from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.page import write_page
    from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.recorder import record_job

    fleet, page = seeded_fleet(hosts), folder / "status.html"
    drawing = min(seconds(write_page, page, cluster="c", fleet=fleet, findings=[], history=[]) for _ in range(3))
    report = {"job": "migrate", "holder": {}, "complete": True, "changed": True, "fleet": fleet}
    report |= {"done": [], "unplaced": [], "pending": {}}
    with connect({"quorate_ledger": str(folder / f"{hosts}.db")}) as ledger:
        ledger.create()
        token, times = ledger.acquire({}), []
        for host in fleet["hosts"][:4]:
            fleet["instances"][0]["host"] = host["name"]
            times.append(seconds(record_job, ledger, token, report))
    size = page.stat().st_size / 1e6
    print(f"{hosts:>6,} hosts  page {drawing:.2f} s, {size:.1f} MB  status after a move {min(times[1:]):.2f} s")


if __name__ == "__main__":
    init_plugin_loader([str(COLLECTIONS)])
    print("The status with ten instances a host, best of 3 in CPU time")
    with tempfile.TemporaryDirectory() as scratch:
        for count in (100, 1000, 10_000):
            measure(count, Path(scratch))
