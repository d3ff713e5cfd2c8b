"""Writes a cluster as the jobs leave it: `PYTHONPATH=tests:demo python tests/formats/freeze.py FOLDER`.

It has a record in every table of the ledger, and each host's stamp and marked guests. A rolling run has stopped in
the middle of a move. No instance runs, so the sample names no process.
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import conftest  # noqa: F401  # puts the collection on the path

from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.measuring.table import Table
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.updates import Update
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.coordinate_entries import read_entries
from ansible_collections.quorate.cluster.plugins.plugin_utils.state import load_history
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.statuses import write_status
from support.frozen import sample_cluster


def live(folder):
    sim = sample_cluster(folder)
    sim.play("place").succeeded()
    with connect({"quorate_ledger": str(sim.ledger_path)}) as ledger:
        entries = read_entries([{"Node": "h1", "Coord": {"Vec": [0.001] * 8}}], "sample")
        Table(ledger).write_all([Update.of(entry, entry.node, None) for entry in entries])
        write_status(ledger, "spark", lambda status: {"roles": []}, None, False)
        reading = {"process": "h1 boot 1", "clock": 100.0, "seconds": 50.0}
        ledger.swap(load_history.TABLE, {"guest": load_history.LoadRecord(at=0, reading=reading, samples=[0.5])}, {})
    sim.at("after send", lambda: setattr(sim.machines["h3"], "cut", True))
    sim.play("rolling", target="h1").failed()


def main(target):
    with tempfile.TemporaryDirectory() as name:
        with patch("socket.gethostname", lambda: "bastion"), patch("getpass.getuser", lambda: "ops"):
            live(Path(name))
        with closing(sqlite3.connect(f"{name}/ledger.db")) as database:
            database.execute("vacuum")
        shutil.copytree(name, target, ignore=shutil.ignore_patterns("*lock*", "*.log", "last-call"))


if __name__ == "__main__":
    main(sys.argv[1])
