"""A ledger that cannot be trusted stops a job before any step, and the way out that it names works."""

import resource
import sqlite3
from contextlib import closing

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.cluster import Cluster, instance
from support.servers import free_ports


def test_unreachable_full_damaged_newer_and_old(tmp_path):
    groups = {"web": {"policy": "anti-affinity"}}
    with Cluster(tmp_path, quorate_groups=groups, quorate_instances=[instance("a", groups="web")]) as cluster:
        backup = str(tmp_path / "backup.db")
        cluster.play("place").succeeded()
        cluster.play("ledger_copy", destination=backup).succeeded()
        cluster.vars["quorate_instances"].append(instance("b", groups="web"))
        cluster.play("place").succeeded()
        where, ledger = cluster.where(), connect(cluster.vars)
        cluster.vars["quorate_instances"].append(instance("c", groups="web"))

        def stopped(outcome, *words):
            assert not outcome.failed(*words).artifact["changed"]
            assert cluster.where() == where

        nowhere = f"etcd://127.0.0.1:{free_ports(1)[0]}"
        stopped(cluster.play("place", ledger=nowhere), "is unreachable", "bring a majority")

        # Once the ledger is larger than any file of Ansible's, a limit on file sizes acts as its disk being full.
        ledger.swap("statuses", {"padding": {"text": "x" * (1 << 22)}}, {})
        bulky = instance("bulky", spec={"command": ["sh", "-c", "sleep 3600", "x" * 60_000]})  # its step needs room
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (cluster.ledger.stat().st_size, limits[1]))
        try:
            full = cluster.start("place", instances=[bulky])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        stopped(full.wait(), "its disk is full")

        with closing(sqlite3.connect(cluster.ledger)) as database:
            database.execute("PRAGMA user_version = 2")
        stopped(cluster.play("place"), "newer than this release", "upgrade")

        cluster.ledger.write_bytes(b"\0" * 8192)
        stopped(cluster.play("place"), "is damaged", "move it aside", "ledger_copy", "adopt")
        cluster.ledger.rename(tmp_path / "aside.db")
        cluster.play("ledger_copy", source=backup).succeeded()
        for _attempt in range(2):  # the first one raises the ledger's counter to the hosts' token
            stopped(cluster.play("place"), "copy", "quorate.cluster.adopt")

        cluster.play("adopt").succeeded()
        cluster.play("place").succeeded()
        assert where.items() < cluster.where().items()
        assert sorted(cluster.where().values()) == ["h1", "h2", "h3"]
