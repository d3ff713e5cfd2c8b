"""Nova's scheduler and Ganeti's hbal, on our fleets. Each returns None if the peer is not installed."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path


def nova(jobs):
    """For each (fleet, requests): how many it left out, and its CPU seconds."""
    if "NOVA_PYTHON" not in os.environ:
        return None
    argv = [os.environ["NOVA_PYTHON"], Path(__file__).with_name("nova_scheduler.py")]
    given = json.dumps([{"fleet": fleet, "requests": requests} for fleet, requests in jobs])
    return json.loads(subprocess.run(argv, input=given, capture_output=True, text=True, check=True).stdout)


def hbal(fleet, moves):
    """Where it sends the instances that it moves. Anti-affinity becomes an exclusion tag."""
    if not shutil.which("hbal"):
        return None
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(_as_text(fleet))
        file.flush()
        # Without --ignore-dynu it evens the number of instances, not their sizes.
        argv = ["hbal", "--text-data", file.name, f"--max-length={moves}", "--ignore-dynu"]
        report = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
    return dict(re.findall(r"^\s*\d+\. (\S+)\s+\S+\s+=> (\S+)", report, re.MULTILINE))


def _as_text(fleet):
    """The text format of htools(1): node groups, nodes, instances, cluster tags, policies."""
    nodes = []
    for host in fleet["hosts"]:
        total = host["memory_mb"] + 1  # it never fills a node to the last MiB
        free = total - sum(i["memory_mb"] for i in fleet["instances"] if i["host"] == host["name"])
        nodes.append((host["name"], total, 0, free, 10**6, 10**6, host["vcpus"], "N", "all", 1, "", "N", 0, 0, 1.0))
    instances = [
        (i["name"], i["memory_mb"], 1, i["vcpus"], "running", "Y", i["host"], "", "sharedfile", tags, 1, "-")
        for i in fleet["instances"]
        for tags in [",".join(f"apart:{group}" for group in i["groups"])]
    ]
    sizes = ",".join("0" * 6) + ";" + ",".join([str(10**9)] * 6)
    policies = [(owner, "1,1,1,1,1,1", sizes, "sharedfile", 1.0, 1000.0) for owner in ("", "all")]
    tables = [[("all", "all", "preferred", "", "")], nodes, instances, [("htools:iextags:apart",)], policies]
    return "\n\n".join("\n".join("|".join(map(str, row)) for row in table) for table in tables) + "\n"
